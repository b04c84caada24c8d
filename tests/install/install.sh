#!/bin/bash
# Builds the distribution where SQLite is the only optional library, installs it, and uses it from
# outside as a user would.
# shellcheck source=../support/script.sh
. "$TOP_SRCDIR/tests/support/script.sh"
if grep -q '^CFLAGS = .*-fsanitize' "$TOP_BUILDDIR/Makefile"; then
    echo "This test makes a plain build of its own, so the plain run covers it."
    exit 77
fi
serve zookeeper
unset MAKEFLAGS MAKELEVEL ZKLOCK_MODULE_DIR
prefix=$PWD/prefix

expect 0 make -C "$TOP_BUILDDIR" distdir distdir="$PWD/source"
mkdir build visible
cp "$(pkg-config --path sqlite3)" visible/
expect 0 env -C build PKG_CONFIG_LIBDIR="$PWD/visible" PKG_CONFIG_PATH= \
    ../source/configure --prefix="$prefix" --enable-werror CFLAGS=-O0
for part in 'the Redis store' 'the PostgreSQL store' 'the MySQL store' 'zklock and zklock-bench'; do
    contains out "^ +$part \(needs "
done
expect 0 make -C build -j2 install
expect 0 make -C build distdir distdir="$PWD/again"
diff -rq source again || fail "the distribution depends on what configure found"
chmod -R u+w source
rm -rf source build

library=$prefix/lib/libzklock.so
sed -n 's/^ZKLOCK_API [^(]*\(zklock_[a-z_]*\)(.*/\1/p' "$prefix/include/zklock.h" | sort >declared
contains declared '^zklock_acquire$'
nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' | cut -d@ -f1 | sort >exported
diff declared exported || fail "the library's exports are not the header's calls"
needed=$(objdump -p "$library" | awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }' | sort | xargs)
[[ $needed == 'libc.so.6 libzookeeper_mt.so.2' ]] || fail "the library needs $needed"
while read -r call; do
    contains "$prefix/share/man/man3/$call.3" "^$call \\\\- [a-z]"
done <declared
! grep '^/\*' "$prefix/share/man/man3/zklock.3" || fail "zklock(3) shows a comment as code"

awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$TOP_SRCDIR/README.md" >example.c
contains example.c zklock_acquire
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs zklock)
warnings=(-Wall -Wextra -Wconversion -pedantic -Werror)
expect 0 cc -std=c99 "${warnings[@]}" -o c99 example.c "${flags[@]}"
expect 0 c++ -std=c++11 "${warnings[@]}" -o c++ -x c++ example.c "${flags[@]}"

export LD_LIBRARY_PATH=$prefix/lib
expect 0 ./c99
expect 0 ./c++
expect 0 env ZKLOCK_URL="sqlite:$PWD/locks.db" ./c99
[[ -s locks.db ]] || fail "the example did not use the installed SQLite module"
expect 1 env ZKLOCK_URL="unix://$PWD/no-redis" ./c99
contains err 'redis\.so'
