#!/bin/sh
# A mock of ssh: login.sh HOST COMMAND...
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname node${host##*.}; $*"
