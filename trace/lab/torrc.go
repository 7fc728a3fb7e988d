package lab

import (
	"fmt"
	"strings"
)

// A node is one tor process. Nodes are numbered along the path, so outgoing cells go from lower to higher.
type node int

const (
	clientNode node = iota
	entryNode
	middleNode // also the directory authority
	exitNode
	nodes
)

func (n node) String() string { return [nodes]string{"client", "entry", "middle", "exit"}[n] }

// A layout holds what the nodes must know about each other. Every address is on loopback.
type layout struct {
	tap                       [nodes]string // the proxy through which each node opens its links
	relay                     [nodes]string // where each relay takes links; empty for the client
	directory, socks, control string
	site                      string

	fingerprint [nodes]string
	voter       string // the fingerprint of the authority's certificate
}

// Without the last two options, idle links carry test circuits, which would end up in traces.
const torrcCommon = `
TestingTorNetwork 1
UseDefaultFallbackDirs 0
Log warn stdout
AvoidDiskWrites 1
LearnCircuitBuildTimeout 0
__DisablePredictedCircuits 1
`

// The lab builds the circuits and attaches the streams. Padding is off, so that links fall silent between visits.
const torrcClient = `
CookieAuthentication 1
__LeaveStreamsUnattached 1
UseMicrodescriptors 0
UseEntryGuards 0
CircuitStreamTimeout 120
ConnectionPadding 0
CircuitPadding 0
`

const torrcRelay = `
Address 127.0.0.1
AddressDisableIPv6 1
AssumeReachable 1
SocksPort 0
NumCPUs 1
`

// The entry and the exit serve no directory, which would put its downloads on the links that are recorded.
const torrcEntry = `
DirCache 0
ExitRelay 0
`

// RefuseUnknownExits would have the exit turn streams away until it has fetched a consensus, many seconds later.
const torrcExit = `
DirCache 0
ExitRelay 1
ExitPolicyRejectPrivate 0
RefuseUnknownExits 0
ServerDNSDetectHijacking 0
`

// The first vote comes after seconds, in place of the usual hour.
const torrcAuthority = `
ExitRelay 0
AuthoritativeDirectory 1
V3AuthoritativeDirectory 1
AuthDirTestReachability 0
ContactInfo lab
TestingV3AuthInitialVotingInterval 5
TestingV3AuthInitialVoteDelay 2
TestingV3AuthInitialDistDelay 2
V3AuthVotingInterval 20
V3AuthVoteDelay 2
V3AuthDistDelay 2
TestingDirAuthVoteExit exit
`

// torrc returns a node's configuration. Paths are not part of it: as arguments, they need no quoting.
func (l *layout) torrc(n node) string {
	var b strings.Builder
	b.WriteString(torrcCommon)
	_, authorityPort, _ := strings.Cut(l.relay[middleNode], ":")
	fmt.Fprintf(&b, "DirAuthority %s orport=%s no-v2 v3ident=%s %s %s\n",
		middleNode, authorityPort, l.voter, l.directory, l.fingerprint[middleNode])
	fmt.Fprintf(&b, "HTTPSProxy %s\n", l.tap[n]) // with a SOCKS proxy, relays refuse to publish their descriptors
	if n != clientNode {
		fmt.Fprintf(&b, "%sNickname %s\nORPort %s IPv4Only\n", torrcRelay, n, l.relay[n])
	}
	switch n {
	case clientNode:
		fmt.Fprintf(&b, "%sSocksPort %s\nControlPort %s\n", torrcClient, l.socks, l.control)
	case entryNode:
		b.WriteString(torrcEntry)
	case middleNode:
		fmt.Fprintf(&b, "%sDirPort %s\n", torrcAuthority, l.directory)
	default:
		fmt.Fprintf(&b, "%sExitPolicy accept %s, reject *:*\n", torrcExit, l.site)
	}
	return b.String()
}
