# Type-checks a Dune project. Dune copies into the build folder just the sources that it compiles.
[ -f dune-project ] || [ -f dune-workspace ] || { echo "There is no dune-project"; exit 1; }
mkdir -p "$1"
dune build @check --root . --build-dir "$1/build" --disable-promotion --no-print-directory 2>&1 || exit
cd "$1/build/default" && find . -name '*.ml' -o -name '*.mli' | sed 's/^/judged /'
