if [ "$1" = consume ]; then
  exec kcat -b "$2" -G "$4" -X auto.offset.reset=earliest -u -f 'read %s\n' "$3"
fi
# kcat reports deliveries by its exit status, so each line gets a run of its own.
while read -r line; do
  if printf '%s\n' $line | kcat -P -b "$2" -t "$3" ${4:+-z "$4"}; then outcome=acked; else outcome=failed; fi
  printf "$outcome %s\n" $line
done
