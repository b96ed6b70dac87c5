# The helper on a POSIX system. It writes no file of its own, and needs only what `hello` lists.
# A request is one line of shell words: a token, one of the functions below, and its arguments.
# A list within one argument has an item per line.

LC_ALL=C
export LC_ALL
nl='
'
if stat -c %s / >/dev/null 2>&1; then
  format=-c size_of=%s mode_of=%a links_of=%h name_of=%n signature_of=%f:%i:%s:%Y:%Z
  stamp_of='%i %s %Y %y'
else
  format=-f size_of=%z mode_of=%Lp links_of=%l name_of=%N signature_of=%Xp:%i:%z:%m:%c
  stamp_of='%i %z %m %Fm'
fi
sum=sha256sum
command -v sha256sum >/dev/null || sum='shasum -a 256'

# What is missing, the run of the system, home, data folder, login shell and PATH.
hello() {
  for tool in awk cat chmod cp date dd find grep head mkdir mv readlink rm sed sleep stat tr \
    "${sum%% *}"; do
    command -v "$tool" >/dev/null || printf '%s ' "$tool"
  done
  run=$({
    cat /proc/sys/kernel/random/boot_id /proc/sys/kernel/hostname
    readlink /proc/self/ns/mnt
    sed 's/.*) //' /proc/1/stat | awk '{ print $20 }'
  } | $sum)
  data=
  [ -w "$HOME" ] && data=${XDG_DATA_HOME:-$HOME/.local/share}/lspgate/remote
  printf '\0%s' "${run%% *}" "$HOME" "$data" "$SHELL" "$(printf %s "$PATH" | tr : '\n')"
}

# Files

real() {
  start=$1 rest=
  until found=$(readlink -f "${start:-/}" && echo .) || [ -z "$start" ]; do
    rest=/${start##*/}$rest start=${start%/*}
  done
  printf %s "${found%"$nl".}$rest"
}

kinds() {
  for file; do
    if [ -f "$file" ]; then printf f
    elif [ -d "$file" ]; then printf d
    elif [ -e "$file" ]; then printf o
    else printf %s -
    fi
  done
}

# FILE LIMIT LENGTH NUMBER
page() {
  if [ -d "$1" ]; then echo folder
  elif [ ! -e "$1" ]; then echo missing
  elif [ ! -f "$1" ]; then echo other
  elif [ ! -r "$1" ]; then echo Permission denied
  elif ! size=$(stat -L $format $size_of "$1"); then echo missing
  elif [ "$size" -gt "$2" ]; then echo "large $size"
  else
    printf 'file %s ' "$size"
    $sum <"$1" || echo gone
    dd if="$1" bs="$3" skip="$4" count=1
  fi
}

writable() {
  mode=644
  [ -e "$1" ] && mode=$(stat -L $format $mode_of "$1")
  if [ -d "$1" ]; then echo it is a folder
  elif [ $((0$mode & 0222)) = 0 ]; then echo it is read-only
  else return 0
  fi
  return 1
}

# FILE DRAFT: give the draft what its rename would take from the file, or say why it cannot have it.
make_alike() {
  [ -e "$1" ] || return 0
  if [ "$(stat -L $format $links_of "$1")" -gt 1 ]; then
    echo it has another hard link, which would keep the old text
    return 1
  fi
  # GNU's cp must be asked for extended attributes, and has understood once it minds the files.
  if [ -z "$keeping" ]; then
    keeping='--attributes-only --preserve=mode,ownership,xattr'
    cp $keeping /dev/null /dev/null 2>&1 | grep -q 'same file' || keeping=-p
  fi
  if ! said=$(cp $keeping "$1" "$2" 2>&1); then
    echo "its owner or extended attributes cannot be kept (${said##*: })"
  elif [ "$(stat -L $format %u:%g "$1")" != "$(stat $format %u:%g "$2")" ]; then
    echo its owner and group cannot be kept
  else return 0
  fi
  return 1
}

# DATA... dash's printf calls every fault an I/O error, so a second try has cat name it.
fill() {
  printf %b "$@" 2>/dev/null >"$draft" && return
  printf %b "$@" 2>/dev/null | cat >"$draft" && echo its disk had a passing fault
  return 1
}

# FILE DRAFT DATA...
draft() {
  file=$1 draft=$2
  shift 2
  writable "$file" || return
  {
    mkdir -p "${file%/*}/" && (umask 077 && set -C && : >"$draft") &&
      make_alike "$file" "$draft" && fill "$@" && chmod "$mode" "$draft"
  } 2>&1 || { echo; rm -f "$draft"; return 1; }
}

# FILE DRAFT
publish() {
  mv -f "$2" "$1" 2>&1 || { echo; rm -f "$2"; }
}

store() {
  file=$1
  shift
  draft "$file" "${file%/*}/.lspgate-$token.tmp" "$@" && publish "$file" "$draft"
}

stamps() {
  found=$(stat $format "$stamp_of" "$@") && echo "$found" && return
  for file; do stat $format "$stamp_of" "$file" || echo; done
}

remove() {
  writable "$1" && rm -f "$1" 2>&1
}

# NEW OLD
move() {
  if [ -e "$1" ] || [ -L "$1" ]; then echo it exists
  else { mkdir -p "${1%/*}/" && mv "$2" "$1"; } 2>&1
  fi
}

prune() {
  rmdir "$1" || echo it stays
}

# FOLDERS NAME...
programs() (
  folders=$1 IFS=$nl
  set -f
  shift
  for name; do
    found=
    for folder in $folders; do
      [ -f "$folder/$name" ] || continue
      [ -x "$folder/$name" ] && found=$folder/$name && break
      found=${found:-$folder/$name}
    done
    printf '%s\0' "$found"
  done
)

# Changes

# ROOT MOST SKIPPED PACKAGES CLOSED LINKED: a line per file, link and installed package.
list() (
  cd "$1" || exit
  most=$2 skipped=$3 packages=$4 linked=$6 IFS=$nl
  closed=${5:+$(printf %s "$5" | sed 's/[][*?\\]/\\&/g')}
  set -f -- .
  for link in $linked; do
    [ -e "$link/pyvenv.cfg" ] && set -- "$@" "$link/"
    for name in $packages; do [ "${link##*/}" = "$name" ] && set -- "$@" "$link/"; done
  done
  set -- "$@" \( -name "*$nl*"
  for name in $skipped; do set -- "$@" -o -name "$name" -type d; done
  for folder in $closed; do
    set -- "$@" -o -path "$folder/?*" ! -path "$folder/lib*" ! -path "$folder/conda-meta*" \
      ! -name pyvenv.cfg ! -name CACHEDIR.TAG
  done
  # No name is left that could match the line break, so a link goes on to the last branch too.
  set -- "$@" \) -prune -o -type l -exec stat $format "link $name_of" {} + -name "$nl" \
    -o \( \( -name "$nl"
  for name in $packages; do set -- "$@" -o -path "*/$name/?*"; done
  find "$@" \) ! -name '@*' -prune -o -type f -o -type l \) \
    -exec stat -L $format "$signature_of $name_of" {} + | head -n "$most"
)

# NUMBER, then as for `list`: how the listing differs from this tree's last one.
# Times have whole seconds, so the files that changed about then are hashed as well. A few of
# those follow the line `end`, since they are what will be asked for next.
scan() {
  number=$1 now=$(date +%s)
  shift
  new=$(list "$@")
  eval "old=\$listing$number last=\${time$number:-$now} listing$number=\$new time$number=$now"
  printf '%s\n' "$old" / "$new" | (
    cd "$1"
    exec awk -v since=$(((last < now ? last : now) - 2)) -v sum="$sum" -v q="'" '
      function word(name,  parts, count, at, text) {
        count = split(name, parts, q)
        for (at = 1; at <= count; at++) text = text (at > 1 ? "\\" q : " ") q parts[at] q
        return text
      }
      function run(command) { fflush(); system(command) }
      $0 == "" { next }
      $0 == "/" { second = 1; next }
      !second { old[$0] = 1; next }
      { if (differs = !($0 in old)) print "+" $0; else old[$0] = 0 }
      /^8/ && split($1, field, ":") && field[5] + 0 >= since + 0 {
        name = substr($0, length($1) + 2)
        if (field[3] + 0 > 8388608) { print "?" name; next }
        if (length(young = young word(name)) > 30000) { run(sum young); young = "" }
        if (field[3] + 0 <= 65536 && offered[differs]++ < 4) {
          names[differs] = names[differs] word(name)
          sizes[differs] = sizes[differs] " " field[3]
        }
      }
      END {
        for (line in old) if (old[line]) print "-" line
        best = 1 in names
        ending = "echo end" sizes[best] (names[best] ? "; cat" names[best] : "")
        run((young ? sum young "; " : "") ending)
      }'
  )
}

forget() {
  unset "listing$1" "time$1"
}

# Processes

# MARK GROUPS: the live processes that bear the mark, are in these groups, or descend from those.
members() {
  if [ -e /proc/self/stat ]; then
    grep -l "LSPGATE_REMOTE_LEASE=$1" /proc/[0-9]*/environ
    cat /proc/[0-9]*/stat | sed 's/ (.*) / /'
  else
    ps axeww -o pid= -o state= -o ppid= -o pgid= -o pgid= -o command=
  fi | awk -v mark="$1" -v groups=" $2 " '
    /^\/proc/ { split($0, part, "/"); found[part[3]] = 1; next }
    $2 ~ /^Z/ { next }
    { parent[$1] = $3 }
    index(groups, " " $4 " ") || index(groups, " " $5 " ") || index($0, "LEASE=" mark) {
      found[$1] = 1
    }
    END {
      for (pid in parent) {
        for (above = pid; above in parent && !(above in found); ) above = parent[above]
        if (above in found && above in parent) printf "%s ", pid
      }
    }'
}

# SIGNAL MARK [GROUP]: signal the members and print them. With none left, the group is let go.
sweep() {
  found=$(members "$2" "$3")
  printf %s "$found"
  if [ -n "$found" ]; then kill "-$1" $found
  elif [ -n "$3" ]; then held=$(echo "$held " | sed "s/ $3 / /; s/ *$//")
  fi
}

hold() {
  held="$held $1"
}

reap() {
  for signal in TERM KILL KILL; do
    found=$(members "$kept" "$held")
    [ -n "$found" ] || break
    kill -$signal $found
    sleep 1
  done
}

# MARK SECONDS: end all that is held or bears the mark, when input ends or no beat comes in time.
keep() {
  kept=$1
  trap '' USR1
  (
    left=$2
    trap "left=$2" USR1
    trap 'kill $nap; exit' TERM
    while [ "$left" -gt 0 ] && kill -0 $$; do
      left=$((left - 1))
      sleep 1 &
      nap=$!
      wait $nap || wait $nap
    done
    kill $$ || reap
  ) >/dev/null &
  watchdog=$!
}

beat() {
  kill -USR1 "$watchdog"
}

leave() {
  trap '' HUP TERM PIPE
  [ -n "$kept" ] && kill "$watchdog" && wait "$watchdog"
  [ -n "$kept" ] && reap
  exit
} 2>/dev/null

trap leave HUP TERM PIPE
held= kept= keeping=
while IFS= read -r line; do
  eval "set -- $line"
  token=$1
  shift
  echo
  "$@" </dev/null 2>/dev/null
  echo "$token"
done
leave
