# Written by `memoryguard provider repair`, and deleted by `memoryguard provider remove`.
# The host's entries source this, with an event's kind or `mcp`. It returns only if there is nothing to start.
kind=$1 variable={variable} named={named} usual={usual} hides={hides}
here=${{named:-$usual}}
case $here in "~/"*) here=$HOME/${{here#??}} ;; esac

# Start the first profile with this config folder and data directory. An empty one matches any.
start() {{
  for profile in "$HOME"/{folder}/*.profile; do
    [ -e "$profile" ] || continue
    . "$profile"
    [ -z "$1" ] || [ "$folder" -ef "$1" ] || continue
    [ -z "$2" ] || [ "$data" -ef "$2" ] || continue
    [ -x "$python" ] && [ -f "$script" ] || continue
    [ -z "$variable" ] || [ "$folder" -ef "$here" ] || export "$variable=$folder"
    [ "$kind" = mcp ] && MEMORYGUARD_HOME=$data exec "$python" -E -P -m memoryguard_hooks mcp
    exec "$python" -E -P "$script" "$data" {name} "$kind"
  done
}}

if [ -n "$named" ] || [ "${{hides:-0}}" = 0 ]; then
  start "$here" ""
else # The host hides which profile this is. A server's entry tells it, and a hook's transcript lies in it.
  inside=${{{told}-}}
  if [ "$kind" != mcp ]; then
    payload=$(cat)
    inside=$(printf '%.4000s\n' "$payload" | LC_ALL=C sed -n 's/.*"transcript_path": *"\([^"]*\).*/\1/p')
    exec <<END
$payload
END
  fi
  while [ "${{inside%/*}}" != "$inside" ]; do
    start "$inside" ""
    inside=${{inside%/*}}
  done
  # Not knowing must not switch us off.
  start "$here" "${{MEMORYGUARD_HOME-}}"
  start "" "${{MEMORYGUARD_HOME-}}"
fi
return 0
