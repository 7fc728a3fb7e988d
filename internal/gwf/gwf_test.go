package gwf

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/internal/tracegen"
)

const twoCells = `"cells":[[0.5,1,0,9,0],[0.75,1,1,3,0]]`

func TestLabels(t *testing.T) {
	p := Parser{Key: pseudonym.NewKey()}
	for fields, want := range map[string]string{
		`"opt_in":true,"domain":"a.b.example","shortest_private_suffix":"B.example"`:          "b.example",
		`"opt_in":true,"domain":"WWW.bbc.co.uk.","shortest_private_suffix":null`:              "bbc.co.uk",
		`"opt_in":true,"domain":"192.0.2.80","shortest_private_suffix":"2.80","port":8000`:    "192.0.2.80:8000",
		`"opt_in":true,"domain":"[2001:db8::1]","port":443`:                                   "[2001:db8::1]:443",
		`"opt_in":true,"domain":"cells"`:                                                      "cells",
		`"opt_in":false,"domain":"www.news.example","shortest_private_suffix":"news.example"`: p.Key.Of("news.example"),
		`"domain":"news.example"`: p.Key.Of("news.example"),
	} {
		got, err := p.Parse([]byte("{" + fields + "," + twoCells + "}"))
		if err != nil || got.Site != want || got.Private == strings.Contains(fields, "true") {
			t.Errorf("%s: got %+v, %v; want %s", fields, got, err, want)
		}
	}
}

func TestSpellingsOfOneEvent(t *testing.T) {
	for _, body := range []string{
		`{"domain":"a",` + twoCells + `}`,
		`{` + twoCells + `,"domain":"a","more":[[1]]}` + "\r",
		`{"domain": "a", "cells" : [ [5e-1, 1, 0, 9, 0] , [ 0.75 ,1,1,3,0 ] ] }`,
	} {
		got, err := Parser{}.Parse([]byte(body))
		if err != nil || !slices.Equal(got.Directions, []int8{1, -1}) || !slices.Equal(got.Times, []time.Duration{0, 25e7}) {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

func TestEventsWithoutATrace(t *testing.T) {
	for body, want := range map[string]error{
		``:                                      ErrMalformed,
		`{"domain":"a",` + twoCells:             ErrMalformed,
		`{"domain":"a","x":{` + twoCells + `}}`: ErrMalformed,
		`{"domain":7,` + twoCells + `}`:         ErrMalformed,
		`{"domain":"a","cells":[[0,1,2,3,0]]}`:  ErrMalformed,
		`{"domain":"a","cells":[[0.001,1,0]]}`:  ErrMalformed,
		`{"domain":"a","cells":[]}`:             ErrEmpty,
		`{"domain":"a","cells":[[0,1,0,3,13]]}`: ErrDirectory,
		`{"domain":null,` + twoCells + `}`:      ErrNoLabel,
	} {
		if _, err := (Parser{}).Parse([]byte(body)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", body, err, want)
		}
	}
	if _, err := (Parser{OptInOnly: true}).Parse([]byte(`{"domain":"a","cells":[[never read]]}`)); !errors.Is(err, ErrNotOptIn) {
		t.Errorf("got %v, want %v", err, ErrNotOptIn)
	}
}

func TestAppendRoundTrips(t *testing.T) {
	for i, want := range (tracegen.World{Sites: 3, Seed: 1}).Crawl(2, 0) {
		want.Site, want.Name, want.Page = []string{"a.example", "192.0.2.1:81"}[i%2], "", ""
		want.Collected = time.Unix(946700000, 250).UTC()
		if got, err := (Parser{}).Parse(Append(nil, want, 80)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("trace %d came back as another: %v", i, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"time_created":1.5,"opt_in":false,"domain":"a.example","port":80,` + twoCells + `}`)
	f.Fuzz(func(t *testing.T, body string) {
		got, err := Parser{}.Parse([]byte(body))
		if err != nil {
			return
		}
		if len(got.Times) != len(got.Directions) || slices.Min(got.Times) != 0 || got.Private && len(got.Site) != 32 {
			t.Fatalf("got %+v", got)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	body := Append(nil, (tracegen.World{Sites: 1, Cells: 1000}).Crawl(1, 0)[0], 80)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := (Parser{}).Parse(body); err != nil {
			b.Fatal(err)
		}
	}
}
