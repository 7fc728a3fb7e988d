package utility

import (
	"math"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
)

func group(cut hostlog.Cut, step time.Duration, hosts []string, requests ...hostlog.Request) *grouped.Log {
	b := grouped.NewBuilder(cut, step)
	b.Add(requests, nil)
	return b.Log([]string{"u", "v"}, hosts)
}

func TestEachLossIsCharged(t *testing.T) {
	// Four hosts of two domains, with a request each: two bits of hosts, and one of domains.
	log := group(hostlog.Cut{Length: 128 * time.Second}, 0, []string{"a.one.org", "b.one.org", "a.two.org", "b.two.org"},
		hostlog.Request{Host: 0}, hostlog.Request{Host: 1, User: 1}, hostlog.Request{Host: 2}, hostlog.Request{Host: 3})
	for _, c := range []struct {
		remedy remedy.Remedy
		want   Kept
	}{
		{remedy.Remedy{}, Kept{1, 1, 4, 1, 1, 1}},
		{remedy.Remedy{Domains: true, TimeStep: 64 * time.Second, Split: 4}, Kept{1, 1, 2, 0.5, 2.0 / 8, 0.25}},
		{remedy.Remedy{Domains: true, MinUsers: 2}, Kept{0.5, 1, 1, 0, 1, 1}},
		{remedy.Remedy{}.With("mask", 2), Kept{1, 0.5, 1, 0.5, 1, 1}},
		{remedy.Remedy{}.With("mask", 3), Kept{1, 0, 0, 0, 1, 1}},
	} {
		if got := Measure(log, c.remedy.ApplyGrouped(log, 1), c.remedy.Split); got != c.want {
			t.Errorf("%v: got %+v, want %+v", c.remedy.Settings(), got, c.want)
		}
	}
}

func TestAnalyses(t *testing.T) {
	// Both users ask for one host in the first hour, and in different hours for another.
	log := group(hostlog.Cut{}, time.Hour, []string{"one.org", "two.org"},
		hostlog.Request{}, hostlog.Request{User: 1}, hostlog.Request{Host: 1}, hostlog.Request{Time: 3600, User: 1, Host: 1})
	for _, c := range []struct {
		remedy remedy.Remedy
		want   Analyses
	}{
		{remedy.Remedy{}, Analyses{2, 2, 1, 0.5, 0.5}},
		{remedy.Remedy{}.With("mask", 2), Analyses{2, 1, 1, 0.5, 0.25}},
		{remedy.Remedy{TimeStep: 2 * time.Hour}, Analyses{2, 2, 0.75, 0.5, 0.5}},
		{remedy.Remedy{TimeStep: 24 * time.Hour}, Analyses{2, 2, 2.0 / 24, 0.5, 0.5}},
	} {
		got := Analyze(log, c.remedy.ApplyGrouped(log, 1))
		if math.Abs(got.HourlyVolume-c.want.HourlyVolume) < 1e-12 {
			got.HourlyVolume = c.want.HourlyVolume
		}
		if got != c.want {
			t.Errorf("%v: got %+v, want %+v", c.remedy.Settings(), got, c.want)
		}
	}
}
