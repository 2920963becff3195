#!/bin/sh
# Written by `memoryguard provider repair`, and deleted by `memoryguard provider remove`.
python={python}
script={script}
if [ -x "$python" ] && [ -f "$script" ]; then
  exec "$python" -E -P "$script" {data} {name} "$@"
fi
cat >/dev/null
case "$1" in
{replies}  *) echo '{{}}' ;;
esac
