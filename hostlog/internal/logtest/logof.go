package logtest

import (
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Of makes a log from lines such as "26 ann a a b": the hour since the start, the user and the hosts.
func Of(lines ...string) *hostlog.Log {
	var users, hosts []string
	var requests []hostlog.Request
	numbers := map[*[]string]map[string]uint32{&users: {}, &hosts: {}}
	number := func(names *[]string, name string) uint32 {
		if _, known := numbers[names][name]; !known {
			numbers[names][name], *names = uint32(len(*names)), append(*names, name)
		}
		return numbers[names][name]
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		hour, _ := strconv.ParseInt(fields[0], 10, 64)
		for _, host := range fields[2:] {
			requests = append(requests, hostlog.Request{Time: 3600 * hour, User: number(&users, fields[1]), Host: number(&hosts, host)})
		}
	}
	return hostlog.NewLog(users, hosts, requests)
}
