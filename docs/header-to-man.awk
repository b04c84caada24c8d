# Turns zklock.h into manual pages: one for each call, and zklock.3 for the types and the index.
#
#   awk -v directory=DIR -v version=VERSION -f header-to-man.awk zklock.h

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/`/, "", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

# A comment's lines as roff. An empty line parts paragraphs, and an indented one is code.
function prose(comment,    lines, count, i, line, out) {
    count = split(comment, lines, "\n")
    for (i = 1; i < count; i++) {
        line = escape(lines[i])
        if (line ~ /^    /) {
            out = out ".EX\n" line "\n.EE\n"
        } else if (line != "") {
            gsub(/zklock_[a-z_]+\(\)|ZKLOCK_[A-Z_]+/, "\\fB&\\fP", line)
            out = out line "\n"
        } else if (out != "" && i < count - 1) {
            out = out ".PP\n"
        }
    }
    return out
}

# The first clause of a comment, for the NAME line.
function gist(comment) {
    gsub(/\n/, " ", comment)
    sub(/[.:;]( .*|$)/, "", comment)
    return escape(tolower(substr(comment, 1, 1)) substr(comment, 2))
}

function start_page(name, summary, synopsis,    file) {
    file = directory "/" name ".3"
    printf ".TH %s 3 \"\" \"libzklock %s\"\n.nr HY 0\n.nh\n.ad l\n", toupper(name), version > file
    printf ".SH NAME\n%s \\- %s\n", name, summary > file
    printf ".SH SYNOPSIS\n.B #include <zklock.h>\n%s", synopsis > file
    printf ".PP\nBuild with \\fBpkg\\-config \\-\\-cflags \\-\\-libs zklock\\fP.\n" > file
    printf ".SH DESCRIPTION\n" > file
    return file
}

# One parameter to a line, so that it fits any terminal.
function prototype(code,    i, c, depth, out) {
    gsub(/[ \n]+/, " ", code)
    sub(/^ZKLOCK_API /, "", code)
    sub(/\( /, "(", code)
    sub(/ $/, "", code)
    if (length(code) <= 70)
        return code
    for (i = 1; i <= length(code); i++) {
        c = substr(code, i, 1)
        depth += (c == "(") - (c == ")")
        out = out c
        if (depth == 1 && c == "(")
            out = out "\n    "
        if (depth == 1 && c == ",")
            out = out "\n   "
    }
    return out
}

function add_call(    name) {
    match(code, /zklock_[a-z_]+\(/)
    name = substr(code, RSTART, RLENGTH - 1)
    if (comment == "") {
        print FILENAME ": " name " has no comment" > "/dev/stderr"
        failed = 1
    }
    calls[++call_count] = name
    section_of[name] = section
    comment_of[name] = comment
    prototype_of[name] = prototype(code)
    overview = overview ".TP\n.BR " name " (3)\n" gist(comment) "\n"
}

function end_comment() {
    if (comment ~ /^== /) {
        section = comment
        sub(/^== /, "", section)
        sub(/ ==.*/, "", section)
        sub(/^[^\n]*\n/, "", comment)
        notes[section] = prose(comment)
        overview = overview ".SH " toupper(section) "\n" notes[section]
        comment = ""
    } else if (summary == "") {
        sub(/^libzklock: /, "", comment)
        summary = gist(comment)
        sub(/^[^\n]*\n/, "", comment)
        sub(/\nSPDX[^\n]*\n/, "", comment)
        rules = prose(comment)
        comment = ""
    }
}

function end_declaration() {
    if (code ~ /^ZKLOCK_API/)
        add_call()
    else if (code !~ /^static|^#define (ZKLOCK_H|ZKLOCK_API)/)
        overview = overview ".PP\n" prose(comment) ".RS 2\n.EX\n" escape(code) ".EE\n.RE\n"
    code = comment = ""
}

function write_call(name,    file, i) {
    file = start_page(name, gist(comment_of[name]),
                      ".PP\n.EX\n" escape(prototype_of[name]) "\n.EE\n")
    printf "%s", prose(comment_of[name]) > file
    printf ".SH NOTES\n" > file
    if (notes[section_of[name]] != "")
        printf "%s.PP\n", notes[section_of[name]] > file
    printf "%s.SH SEE ALSO\n", rules > file
    for (i = 1; i <= call_count; i++)
        if (calls[i] != name && section_of[calls[i]] == section_of[name])
            printf ".BR %s (3),\n", calls[i] > file
    printf ".BR zklock (3)\n" > file
    close(file)
}

/^\/\* clang-format/ { next }
/^#ifdef __cplusplus/ { skipping = 1 }
/^#(ifndef|include|else|endif)/ { skipping = 0; next }
skipping { next }

code == "" && /^\/\*/ { in_comment = 1 }
in_comment {
    line = $0
    in_comment = !sub(/ *\*\/$/, "", line)
    sub(/^(\/| )\* ?/, "", line)
    comment = comment line "\n"
    if (!in_comment)
        end_comment()
    next
}

code != "" || /./ {
    code = code $0 "\n"
    if (code ~ /^#/ ? !/\\$/ : code ~ /\{/ ? /} [a-z_]+;$|^}/ : /;$/)
        end_declaration()
}

END {
    for (i = 1; i <= call_count; i++)
        write_call(calls[i])
    file = start_page("zklock", summary, "")
    printf "%s%s.SH SEE ALSO\n.BR zklock (1),\n.BR zklock\\-bench (1)\n", rules, overview > file
    exit failed
}
