package metric

// LogsSanitize is the metrics of a sanitized copy.
var LogsSanitize = Set{ChanceLinkRate}

// What a copy still gives away.
var (
	LinkRateAfter    = share("link_rate_after", "Returning users found in the copy", &LogsSanitize)
	LinkRateBefore   = share("link_rate_before", "Returning users found in the original", &LogsSanitize)
	SingledOut       = share("singled_out", "Sessions singled out by two known visits", &LogsSanitize)
	SingledOutBefore = share("singled_out_before", "The same in the original", &LogsSanitize)
	HostsRecovered   = share("hosts_recovered", "Requests whose pseudonym is undone", &LogsSanitize)
	HostsGuessed     = share("baseline_hosts_recovered", "By taking all for the busiest", &LogsSanitize)
)

// What a copy keeps.
var (
	RequestsKept     = share("requests_kept", "Requests kept", &LogsSanitize)
	RequestsUnmasked = share("requests_unmasked", "Requests that are not masked", &LogsSanitize)
	RequestsNamed    = share("requests_named", "Requests with their domain in clear", &LogsSanitize)
	TopDomainsKept   = share("top_domains_kept", "Top 100 that stay in the top 100", &LogsSanitize)
	HourlyVolumeKept = share("hourly_volume_kept", "Volume that stays in its hour", &LogsSanitize)
	CacheHitsAfter   = share("cache_hit_rate_after", "Hit rate of a shared cache", &LogsSanitize)
	CacheHitsBefore  = share("cache_hit_rate_before", "The same in the original", &LogsSanitize)
	HostDetailKept   = share("host_detail_kept", "Detail of hosts kept", &LogsSanitize)
	TimeDetailKept   = share("time_detail_kept", "Detail of times kept", &LogsSanitize)
	SessionsKept     = share("sessions_kept", "Share of a session under one name", &LogsSanitize)
	TotalKept        = share("total_kept", "Information kept in all", &LogsSanitize)
	RequestsWritten  = count("requests", "Requests written", &LogsSanitize)
	HostsUnmasked    = count("hosts", "Hosts or domains that are not masked", &LogsSanitize)
)
