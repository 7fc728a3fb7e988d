package hint

// OwnDefense says that traces which were defended elsewhere can be given in place of a known defense.
type OwnDefense struct{}

// DefenseFile marks a fault in the file that a defense is read from, as opposed to one in the way it was named.
type DefenseFile struct{}

// SlowLink says that a faster link would carry the defense.
type SlowLink struct{}
