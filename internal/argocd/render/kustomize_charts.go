package render

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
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
	home filetree.Path
}

func (r *kustomizationReader) readCharts(from string, dir filetree.Path, k kustomization) error {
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
	case !plainName.MatchString(string(c.Name)) || !staysInside(string(c.Name)):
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

func (r *kustomizationReader) readChart(from string, dir filetree.Path, globals helmGlobals, chart helmChart) error {
	if !r.build.enablesHelm() {
		return &manifest.Error{File: from, Message: "it renders a chart, which needs the build option --enable-helm"}
	}
	if hazard := chart.hazard(globals); hazard != "" {
		return &manifest.Error{File: from, Message: hazard}
	}
	home := string(cmp.Or(globals.ChartHome, "charts"))
	if chart.Version != "" && chart.Repo != "" {
		home = path.Join(home, string(chart.Name+"-"+chart.Version))
	}
	realHome, err := resolve(dir, home)
	if err != nil {
		return err
	}
	r.charts = append(r.charts, inflation{chart, realHome})
	faults := []error{r.readFile(dir, string(chart.ValuesFile))}
	for _, reference := range chart.AdditionalValuesFiles {
		// Helm opens these itself, and splits the path at commas.
		if isURL(string(reference)) || strings.ContainsAny(dir.Join(string(reference)).Name(), `,"`) {
			return &manifest.Error{
				File:    from,
				Message: "each of additionalValuesFiles must be a file of the repository, with no comma or quote in its path",
			}
		}
		faults = append(faults, r.readFile(dir, string(reference)))
	}
	local, err := resolve(realHome, string(chart.Name))
	if err == nil && local.Exists() {
		texts := len(r.Texts)
		err = (&chartReader{job: r.job, seen: map[string]bool{}}).read(local)
		if !r.isOwn(local) {
			r.Texts = r.Texts[:texts]
		}
	}
	return errors.Join(append(faults, err)...)
}

// helmFlags are those of kustomize build for a source that has charts.
func (r *kustomizationReader) helmFlags(ctx context.Context) ([]string, error) {
	if len(r.charts) == 0 {
		return nil, nil
	}
	seen, err := r.capabilities(r.options.Kustomize.capabilities)
	if err != nil {
		return nil, err
	}
	flags := seen.flags("--helm-")
	if r.helm = r.build.value("--helm-command"); r.helm == "" {
		r.helm, err = r.chooseHelm(ctx, "")
		flags = append(flags, "--helm-command="+r.helm)
	}
	return flags, err
}

// downloadCharts gets the charts that the copy lacks, so that they are read before Helm renders them.
func (r *kustomizationReader) downloadCharts(ctx context.Context) error {
	for _, chart := range r.charts {
		if err := r.download(ctx, chart); err != nil {
			return err
		}
	}
	return nil
}

func (r *kustomizationReader) download(ctx context.Context, chart inflation) error {
	home := r.scratch.Path(r.inScratch(chart.home))
	name, repo := string(chart.Name), string(chart.Repo)
	if repo == "" || filetree.Labelled(home, name).Join(name).IsDir() {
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
	if _, err := r.runHelm(ctx, r.helm, r.scratch.Path("."), args...); err != nil {
		return err
	}
	return r.checkDownloaded(home)
}
