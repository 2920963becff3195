# Written by `memoryguard provider repair`, and deleted by `memoryguard provider remove`.
# The host's entries source this, with an event's kind or `mcp`. It returns only if there is nothing to start.
here={here}
case $here in "~/"*) here=$HOME/${{here#??}} ;; esac
for profile in "$HOME"/{folder}/*.profile; do
  [ -e "$profile" ] || continue
  . "$profile"
  if {is_here}[ -x "$python" ] && [ -f "$script" ]; then
    [ "$1" = mcp ] && MEMORYGUARD_HOME=$data exec "$python" -E -P -m memoryguard_hooks mcp
    exec "$python" -E -P "$script" "$data" {name} "$1"
  fi
done
