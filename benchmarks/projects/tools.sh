# What the recipes in projects.toml call.
set -e

unpack() {
  mkdir -p "$2"
  tar -xf "$1" -C "$2" --strip-components 1
}

sdist() {
  scratch=$(mktemp -d)
  "$PYTHON" -m pip download --quiet --no-deps --no-binary "${1%%==*}" --dest "$scratch" "$1"
  unpack "$scratch"/*.tar.gz "$2"
  rm -r "$scratch"
}

pack() {
  scratch=$(mktemp -d)
  npm pack --silent --pack-destination "$scratch" "$1" > /dev/null
  unpack "$scratch"/*.tgz "$2"
  rm -r "$scratch"
}

crate() {
  scratch=$(mktemp -d)
  cargo init --quiet --lib --name fetch "$scratch"
  (cd "$scratch" && cargo add --quiet "$1@=$2" && cargo vendor --quiet --respect-source-config > /dev/null)
  cp -r "$scratch/vendor/$1" "$3"
  rm -r "$scratch" "$3/.cargo-checksum.json"
}

# Libraries ship no tsconfig.json. This takes further options, and what to include.
library() {
  echo '{"type": "module"}' > package.json
  echo '{"compilerOptions": {"strict": true, "noEmit": true, "skipLibCheck": true, "types": [],
    "target": "esnext", "module": "esnext", "moduleResolution": "bundler", '"$1"'},
    "include": ['"$2"']}' > tsconfig.json
}
