// Package repo finds and renders what a user's paths stand for: files, sources, Applications,
// ApplicationSets and whole repositories. Below it, config is the project file, and sourceedit turns
// wanted objects into verified edits of files.
// This group imports argocd, vks and base. It knows nothing of a prediction.
package repo
