package metric

// LogsInspect is what describing a log reports, and Cluster what reading it from a cluster adds to any report.
var (
	LogsInspect Set
	Cluster     Set
)

// The size of a log.
var (
	LogRequests = count("requests", "Requests", &LogsInspect)
	LogUsers    = count("users", "Users", &LogsInspect)
	LogHosts    = count("hosts", "Hosts", &LogsInspect)
	LogDays     = count("days", "Days with requests", &LogsInspect)
	UsersPerDay = number("users_per_day", "Users on an average day", &LogsInspect)
	LogReturns  = count("returns", "Times that a user is back the next day", &LogsInspect)
)

// The metrics of a table on a cluster.
var (
	RowsTransferred = count("rows_transferred", "Rows that the cluster sent", &Cluster)
	Population      = count("population", "Users that the sample was drawn from", &Cluster)
)
