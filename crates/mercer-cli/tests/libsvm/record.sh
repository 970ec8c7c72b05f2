#!/bin/sh
# Makes every other file here: seeded data, LIBSVM's models of it, and their answers on test.svm.
set -eu
cd "$(dirname "$0")"

# rows SEED COUNT TARGET: features a, b and c, of which c is often absent, and noise e.
rows() {
    awk -v state="$1" -v count="$2" '
        function draw() { state = state * 16807 % 2147483647; return state / 1073741823.5 - 1 }
        BEGIN {
            for (i = 0; i < 9; i++) draw()
            for (i = 0; i < count; i++) {
                a = 2 * draw(); b = 1 + draw(); c = draw(); e = draw() / 2
                printf "%.4g 1:%.3f 2:%.3f", ('"$3"'), a, b
                if (c > 0) printf " 5:%.3f", c
                print ""
            }
        }'
}
rows 1 40 'a * a + b + e < 2' > two.svm
rows 2 45 'a + e < -0.5 ? 7 : (b + e > 1 ? -2 : 5)' > three.svm
rows 3 40 '10 + 3 * sin(2 * a) + b * c + e' > values.svm
rows 4 12 0 > test.svm

# svm-predict prints decision values only for regression, so it is told that each model is one.
record() {
    name=$1 data=$2
    shift 2
    svm-train -q -e 1e-9 "$@" "$data" "$name.model"
    sed 's/^svm_type .*/svm_type epsilon_svr/' "$name.model" > as-regression
    svm-predict -q test.svm as-regression "$name.values"
    rm as-regression
}
record svc two.svm -s 0 -t 2 -g 0.5 -c 4
record nu-svc two.svm -s 1 -t 1 -d 2 -g 0.5 -r 1 -n 0.4
record one-class two.svm -s 2 -t 2 -g 0.25 -n 0.3
record svr values.svm -s 3 -t 2 -g 1 -c 8 -p 0.2
record nu-svr values.svm -s 4 -t 0 -c 2 -n 0.6

for name in two three; do
    svm-train -q -b 1 -t 3 -g 0.2 -r -0.5 -c 4 $name.svm $name.model
    svm-predict -q -b 1 test.svm $name.model $name.probabilities
done
