package provider

// Change creates, replaces or deletes one set. A provider must not modify the sets.
//
// While it applies a change, a provider may stage what the record's status is to
// say of this integration. A later call replaces an earlier one. If Apply returns
// an error, the error wins, and the staged condition and remote info are dropped.
type Change struct {
	// Old is the set as it was last listed or written, or nil if there was none.
	// A service with conditional writes should make it the change's condition.
	Old *RecordSet `json:"old,omitempty"`
	// New is the set as it should be, or nil to delete it.
	New *RecordSet `json:"new,omitempty"`
	// Staged is where the Stage methods write. Whoever calls Apply supplies it, or leaves it nil.
	Staged *Staged `json:"-"`
}

// Staged is what a provider has said about one [Change].
type Staged struct {
	Condition  *Condition        `json:"condition,omitempty"`
	RemoteInfo map[string]string `json:"remoteInfo,omitempty"`
	Rejection  string            `json:"rejection,omitempty"`
}

// Condition replaces the usual condition of a record that was written.
type Condition struct {
	// Ready is false for a write that the service took but does not serve yet.
	// Such a condition lasts until a listing shows the set.
	Ready bool `json:"ready"`
	// Reason is one word in CamelCase, such as "Created".
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Set returns the set that the change is about: New, or for a delete, Old.
func (c Change) Set() *RecordSet {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// StageCondition sets the record's condition for this integration.
func (c Change) StageCondition(condition Condition) {
	if c.Staged != nil {
		c.Staged.Condition = &condition
	}
}

// StageRemoteInfo sets the written set's [RecordSet.RemoteInfo].
func (c Change) StageRemoteInfo(info map[string]string) {
	if c.Staged != nil {
		c.Staged.RemoteInfo = info
	}
}

// StageRejection names this change as one for which Apply is about to return
// [ErrRejected], which spares the engine the calls that it takes to find it.
func (c Change) StageRejection(why string) {
	if c.Staged != nil {
		c.Staged.Rejection = why
	}
}
