package preview

// ForgetPath takes a [ForgetRequest], as [Path] takes a [Request]. The answer is a [Forgotten].
const ForgetPath = "/v1/forget"

// ForgetRequest asks to remove another owner's markers and values from an integration's zones.
type ForgetRequest struct {
	Owner string `json:"owner"`
	// DryRun writes nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// Force goes on although the owner's addresses answer.
	Force bool `json:"force,omitempty"`
}

// Forgotten is what was removed, or would be.
type Forgotten struct {
	// Records are the owner's DNSRecords that its markers named.
	Records []string `json:"records"`
	// Changes leave out those of markers.
	Changes []Change `json:"changes,omitempty"`
}
