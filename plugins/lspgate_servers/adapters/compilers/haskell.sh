# Type-checks the Cabal component of each file, once. Without a package, GHC gets the file alone.
cache=$1; shift
flags="-fno-code -fkeep-going -fforce-recomp -fno-hide-source-paths -fno-error-spans -fno-diagnostics-show-caret -ignore-dot-ghci"
for each in ./*.cabal; do [ -f "$each" ] && package=$each; done
# Even offline, Cabal would fetch the keys of a repository that it has never read.
mkdir -p "$cache" && : > "$cache/config"
configuration=--config-file=$cache/config
for each in "${CABAL_DIR:-$HOME/.cabal}"/packages/*/root.json "${XDG_CACHE_HOME:-$HOME/.cache}"/cabal/packages/*/root.json; do
    [ -f "$each" ] && configuration=
done
all=
for file; do
    own=${file#"$PWD"/}
    case $all in *"( $own, "*) continue ;; esac
    if [ -n "$package" ]; then
        options=$(printf -- ' --repl-options=%s' $flags)
        said=$(cabal ${configuration:+"$configuration"} repl --offline --builddir="$cache" --disable-optimization $options "$own" 2>&1 </dev/null)
        case $said in
            # What comes before is the build of other components.
            *"GHCi, version"*) said=${said##*GHCi, version} ;;
            *) printf '%s:1:1: unknown: %s\n' "$file" "$(printf %s "$said" | tail -n 6 | tr -s '\n ' ' ')"; continue ;;
        esac
    elif [ -f package.yaml ]; then
        printf '%s:1:1: unknown: There is no .cabal file. Run `hpack`\n' "$file"; continue
    else
        folder=$own; search=src:lib:app
        while [ "$folder" != . ]; do folder=$(dirname "$folder"); search=$folder:$search; done
        said=$(ghc --make $flags -outputdir "$cache" "-i$search" "$own" 2>&1)
        case $said in *"Could not find module"*)
            printf '%s:1:1: unknown: A module is not found, and no .cabal file says where it is\n' "$file"; continue
        esac
    fi
    all="$all$said"
    printf '%s\n' "$said"
done
case $all in *"Failed, "*) exit 1 ;; esac
