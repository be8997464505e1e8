# Turns the text of --help into a man page. help2man would run the examples together, and miss the
# options that only one space parts from their text.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) bold(substr(text, RSTART + 1, RLENGTH - 2)) \
               substr(text, RSTART + RLENGTH)
    return (text ~ /^\./ ? "\\&" : "") text
}

function bold(text) {
    return "\\fB" text "\\fR"
}

function start_section(title) {
    section = title
    print ".SH " toupper(title)
    is_new_paragraph = 0
}

# The first `width` characters of the line are the tag.
function entry(width,    tag, text, value) {
    tag = substr($0, 1, width)
    text = substr($0, width + 1)
    sub(/^ +/, "", tag)
    sub(/^ +/, "", text)
    if (match(tag, / [^- ][^ ]*$/)) {
        value = substr(tag, RSTART + 1)
        tag = substr(tag, 1, RSTART - 1)
    }
    print ".TP\n" bold(roff(tag)) (value == "" ? "" : " \\fI" roff(value) "\\fR")
    if (text != "")
        print roff(text)
}

BEGIN {
    printf ".TH %s 1 \"\" \"%s\" \"reckon manual\"\n", roff(toupper(name)), version
    # Newer groff goes back to HY and AD at each paragraph.
    print ".nr HY 0\n.ds AD l\n.nh\n.ad l"
    print ".SH NAME\n" roff(name) " \\- " roff(purpose)
    start_section("Synopsis")
}

section == "Synopsis" && /^$/ { start_section("Description"); next }
section == "Synopsis" {
    sub(/^(Usage:)? +/, "")
    sub(/^reckon( [a-z_]+)?/, "`&`")
    print (NR > 1 ? ".br\n" : "") roff($0)
    next
}

/^$/ { is_new_paragraph = 1; next }
/^[A-Z][a-z]+:$/ { start_section(substr($0, 1, length($0) - 1)); next }
is_new_paragraph { print ".PP"; is_new_paragraph = 0 }

section == "Examples" { print ".EX\n" roff(substr($0, 3)) "\n.EE"; next }
section == "Commands" && match($0, /^  [^ ]+/) { entry(RLENGTH); next }
/^  (-[^ ],|   ) --/ && match($0, /--[^ ]+( [^ ]+)?/) { entry(RSTART + RLENGTH - 1); next }
# Valgrind's options, several to a line and without a text.
/^  -/ {
    for (i = 1; i <= NF; i++)
        print ".nf\n" bold(roff($i)) "\n.fi"
    next
}
{ sub(/^ +/, ""); print roff($0) }

END {
    start_section("See also")
    count = split(related, pages)
    for (i = 1; i <= count; i++)
        print ".BR " roff(pages[i]) " (1)" (i < count ? "," : "")
    print ".PP\nThe full manual starts at\n.I share/doc/reckon/README.md"
    print "under the prefix that reckon is installed in."
}
