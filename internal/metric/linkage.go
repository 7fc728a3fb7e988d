package metric

// The metrics of an audit and of a simulation of a host log.
var (
	LogsAudit    Set
	LogsSimulate Set
)

// An audit's.
var (
	ForcedLinkRate     = share("forced_link_rate", "Returning users found, guessing for everybody", &LogsAudit)
	ChanceLinkRate     = share("chance_link_rate", "Found by blind guessing", &LogsAudit)
	LinkRate           = share("link_rate", "Returning users linked, if free to hold back", &LogsAudit)
	LinkPrecision      = share("link_precision", "Those links that are right", &LogsAudit)
	LinkF1             = share("link_f1", "Both in one figure (link F1)", &LogsAudit)
	LinkAccuracy       = share("accuracy", "The 2010 paper's accuracy", &LogsAudit)
	AbsentAccuracy     = share("baseline_accuracy", `Accuracy of always saying "absent"`, &LogsAudit)
	DetectableErrors   = share("detectable_errors", "Errors that the observer can see", &LogsAudit)
	UndetectableErrors = share("undetectable_errors", "Errors that it cannot see", &LogsAudit)

	// LinkCases are the six outcomes of the 2010 paper's table 2, in order.
	LinkCases = [...]Metric{
		count("case_1", "Case 1. Right: the user was found", &LogsAudit),
		count("case_2", "Case 2. Right: the user was seen to be absent", &LogsAudit),
		count("case_3", "Case 3. Visibly wrong: several sessions, none theirs", &LogsAudit),
		count("case_4", "Case 4. Visibly wrong: several sessions, one theirs", &LogsAudit),
		count("case_5", "Case 5. Silently wrong: the user was lost", &LogsAudit),
		count("case_6", "Case 6. Silently wrong: somebody else was taken for them", &LogsAudit),
	}

	ReturningUsers           = count("returning_users", "Users who ever return", &LogsAudit)
	UsersEverLinked          = count("users_ever_linked", "Users linked at least once", &LogsAudit)
	DistinctiveHosts         = count("distinctive_hosts", "Hosts that identify a user by themselves", &LogsAudit)
	UsersWithDistinctiveHost = count("users_with_distinctive_host", "Users who have such a host", &LogsAudit)
)

// A simulation's.
var (
	SessionsRecognized   = share("accuracy", "Sessions recognized", &LogsSimulate)
	RecognizedByGuessing = share("baseline_accuracy", "Recognized by guessing", &LogsSimulate)
	EligibleUsers        = count("eligible_users", "Users to draw from", &LogsSimulate)
)
