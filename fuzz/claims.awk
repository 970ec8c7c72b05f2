# Writes each claim to a file of its own in `corpus`, after only the statements that it needs.

function uses(text, statement,    names, count) {
    sub(/[:=(<>].*/, "", statement)
    for (count = split(statement, names, /[ ,\n]+/); count > 1; count--)
        if (names[count] != "" && text ~ "[^a-zA-Z_]" names[count] "[^a-zA-Z_0-9]") return 1
}

{ sub(/#.*/, "") }
/^(scalar|vector|matrix|function|let|claim) / { file[++total] = FILENAME }
NF { statements[total] = statements[total] $0 "\n" }

END {
    for (claim = 1; claim <= total; claim++) {
        if ((seed = statements[claim]) !~ /^claim/) continue
        for (above = claim - 1; file[above] == file[claim]; above--)
            if (statements[above] !~ /^claim/ && uses(seed, statements[above])) seed = statements[above] seed
        printf "%s", seed > (corpus "/" claim)
        close(corpus "/" claim)
    }
}
