package judge

// SubjectModels is ScannerModels.
var SubjectModels = ScannerModels
