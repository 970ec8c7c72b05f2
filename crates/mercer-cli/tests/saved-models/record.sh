#!/bin/sh
# With `mercer` on the path, adds each model that is not here yet, and its predictions.
# Every later version must open these files, so never replace one that has been released.
set -eu
cd "$(dirname "$0")"
train=$(mktemp)
trap 'rm "$train"' EXIT
awk 'NR % 12 == 1' ../../data/penguins.csv > "$train"

# record NAME 'PREDICT OPTIONS' FIT OPTIONS...
record() {
    name=$1 wanted=$2 data=$train query=query.csv
    shift 2
    [ ! -e "$name.mercer" ] || return 0
    case $name in sparse-*) data=../libsvm/three.svm query=query.svm ;; esac
    mercer fit "$data" "$@" -o "$name.mercer" > /dev/null
    mercer predict "$name.mercer" $query $wanted -o "$name.csv"
}
labels='--target species --no-tune'
values='--target body_mass_g --no-tune'

record svc '--scores --proba' $labels --probability
record nu-svc --scores $labels --model nu-svc --nu 0.2 --kernel 'laplacian(0.2) + 0.1*poly(degree=2)'
record svr '--interval 0.8' --target body_mass_g --log-target
record nu-svr '' $values --model nu-svr
record one-class --scores --model one-class
record ridge '' $values --model ridge
record ridge-labels --scores $labels --model ridge
record ridge-landmarks '' $values --model ridge --landmarks 8
record logistic --proba $labels --model logistic
record gp '--interval 0.8' $values --model gp
record knn '' $values --model knn
record knn-labels '' $labels --model knn
record representer '' $values --model representer --loss huber
record representer-labels --scores $labels --model representer
record pca '' --model pca
record sparse-svc --scores --no-tune
