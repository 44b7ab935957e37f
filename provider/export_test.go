package provider

// Run is [Main] on a socket of the test's choice.
var Run = run
