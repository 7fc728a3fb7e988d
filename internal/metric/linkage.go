package metric

// The metrics of an audit and of a simulation of a host log.
var LogsAudit, LogsSimulate Set

// ChanceLinkRate is the baseline of every link rate.
var ChanceLinkRate = share("chance_link_rate", "Found by guessing", &LogsAudit)
