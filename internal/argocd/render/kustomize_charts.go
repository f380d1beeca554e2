package render

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

type helmGlobals struct{ ChartHome, ConfigHome scalar }

type helmChart struct {
	Name, Version, Repo       scalar
	ReleaseName, NameTemplate scalar
	ValuesFile                scalar
	AdditionalValuesFiles     []scalar
	Devel                     bool
}

type legacyHelmChart struct {
	ChartName, ChartVersion, ChartRepoURL scalar
	ChartHome, HelmHome                   scalar
	Values, ReleaseName                   scalar
}

// inflation is a chart that a kustomization renders.
type inflation struct {
	helmChart
	// home is the real directory that holds the chart, or that it is downloaded to.
	home    string
	inClone bool
}

func (r *kustomizationReader) readCharts(from, dir string, k kustomization) error {
	globals, charts := k.HelmGlobals, k.HelmCharts
	var legacyGlobals helmGlobals
	for _, old := range k.HelmChartInflationGenerator {
		legacyGlobals = helmGlobals{cmp.Or(old.ChartHome, legacyGlobals.ChartHome), cmp.Or(old.HelmHome, legacyGlobals.ConfigHome)}
		charts = append(
			charts,
			helmChart{
				Name:        old.ChartName,
				Version:     old.ChartVersion,
				Repo:        old.ChartRepoURL,
				ValuesFile:  old.Values,
				ReleaseName: old.ReleaseName,
			},
		)
	}
	if legacyGlobals != (helmGlobals{}) && globals != (helmGlobals{}) {
		return &manifest.Error{
			File:    from,
			Message: "helmGlobals and helmChartInflationGenerator both set Helm's directories; keep the first",
		}
	}
	var faults []error
	for _, chart := range charts {
		faults = append(faults, r.readChart(from, dir, cmp.Or(globals, legacyGlobals), chart))
	}
	return errors.Join(faults...)
}

// plainName is text that Helm takes for no option, and no list of files.
var plainName = regexp.MustCompile(`^([^-,"][^,"]*)?$`)

// hazard says how a chart's fields, which Kustomize hands to Helm as they are, would lead out of the repository, or is "".
func (c helmChart) hazard(globals helmGlobals) string {
	switch {
	case globals.ConfigHome != "":
		return "configHome would make Helm load plugins from there; remove it"
	case !plainName.MatchString(string(c.Name)) || !filepath.IsLocal(string(c.Name)):
		return "the name of a chart must be that of a directory in chartHome"
	case strings.ContainsAny(string(c.Version), `/\`):
		return "the version of a chart is a path"
	case strings.HasPrefix(string(c.ReleaseName), "-"):
		return "releaseName starts with a dash, so Helm would take it for an option"
	case readsEnvironment(string(c.NameTemplate)):
		return "nameTemplate reads the environment or the network"
	}
	return ""
}

func (r *kustomizationReader) readChart(from, dir string, globals helmGlobals, chart helmChart) error {
	if !r.build.enablesHelm() {
		return &manifest.Error{File: from, Message: "it renders a chart, which needs the build option --enable-helm"}
	}
	if hazard := chart.hazard(globals); hazard != "" {
		return &manifest.Error{File: from, Message: hazard}
	}
	r.needsCopy = true
	home := string(cmp.Or(globals.ChartHome, "charts"))
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, string(chart.Name+"-"+chart.Version))
	}
	realHome, err := r.repo.resolve(dir, home)
	if err != nil {
		return err
	}
	r.charts = append(r.charts, inflation{chart, realHome, r.repo.isClone})
	faults := []error{r.readFile(dir, string(chart.ValuesFile))}
	for _, reference := range chart.AdditionalValuesFiles {
		// Helm opens these itself, and splits the path at commas.
		path, _ := filepath.Rel(r.repo.root, filepath.Join(dir, string(reference)))
		if isURL(string(reference)) || strings.ContainsAny(path, `,"`) {
			return &manifest.Error{
				File:    from,
				Message: "each of additionalValuesFiles must be a file of the repository, with no comma or quote in its path",
			}
		}
		faults = append(faults, r.readFile(dir, string(reference)))
	}
	local, err := r.repo.resolve(realHome, string(chart.Name))
	if err == nil && isDir(local) {
		inputs := len(r.Inputs)
		err = (&chartReader{job: r.job, seen: map[string]bool{}}).read(local)
		if r.repo.isClone {
			r.Inputs = r.Inputs[:inputs]
		}
	}
	return errors.Join(append(faults, err)...)
}

// prepareCharts downloads the charts that the copy lacks, so that they are read before Helm renders them.
// It returns the flags for kustomize build.
func (r *kustomizationReader) prepareCharts(ctx context.Context) ([]string, error) {
	seen, err := r.capabilities(r.options.Kustomize.capabilities)
	if err != nil {
		return nil, err
	}
	flags := seen.flags("--helm-")
	helm := r.build.value("--helm-command")
	if helm == "" {
		if helm, err = r.chooseHelm(ctx, ""); err != nil {
			return nil, err
		}
		flags = append(flags, "--helm-command="+helm)
	}
	for _, chart := range r.charts {
		if err := r.download(ctx, helm, chart); err != nil {
			return nil, err
		}
	}
	return flags, nil
}

func (r *kustomizationReader) download(ctx context.Context, helm string, chart inflation) error {
	home := chart.home
	if !chart.inClone {
		home = r.scratch.mirror(home)
	}
	name, repo := string(chart.Name), string(chart.Repo)
	if repo == "" || isDir(filepath.Join(home, name)) {
		return nil
	}
	args := []string{"pull", "--untar", "--untardir=" + home, "--version=" + string(chart.Version)}
	if chart.Devel {
		args = append(args, "--devel")
	}
	if strings.HasPrefix(repo, "oci://") {
		args = append(args, strings.TrimSuffix(repo, "/")+"/"+name)
	} else {
		args = append(args, "--repo="+repo, name)
	}
	if _, err := r.runHelm(ctx, helm, r.scratch.base, args...); err != nil {
		return err
	}
	return r.checkDownloaded(home)
}
