from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample
from scipy.stats import multivariate_normal, norm

from kinehub import Clips, load_dataset
from kinehub.transforms import TMP, BodyFrame, Legendre
from kinehub.transforms.tmp_sums import Sums


def waves(lengths, cycles=1, seed=0):
    """Clips of two points that hold an offset and swing."""
    random = np.random.default_rng(seed)

    def wave(frames):
        angle = 2 * np.pi * cycles * np.arange(frames) / frames
        curves = np.stack([np.ones(frames), 0.4 * np.sin(angle), 0.2 * np.cos(angle)], axis=1)
        return (curves @ random.normal(0, 0.4, (3, 6)) + random.normal(0, 0.01, (frames, 6))).reshape(-1, 2, 3)

    return Clips.from_arrays(map(wave, lengths), joints=["a", "b"], fps=30, unit="m", up="z")


def segments(clips):
    return [clip.values.reshape(len(clip.values), -1).T.astype(float) for clip in clips]


def kernel(model, times):
    return model.variance_ * np.exp(-((times[:, None] - np.arange(model.points)) ** 2) / (2 * model.width_**2))


@pytest.mark.parametrize("lengths", [[9, 14, 14, 21], [9, 300]], ids=["short", "reduced"])
def test_posterior_and_evidence_agree_with_autograd(lengths):
    import torch

    clips = waves(lengths)
    model = TMP(2, 8, width=1.5).fit(clips)
    covariance = kernel(model, np.arange(8)) + 1e-6 * np.eye(8)
    resamplers = [kernel(model, np.arange(n) * 8 / n) @ np.linalg.inv(covariance) for n in lengths]
    weights, data = model.transform(clips).reshape(len(clips), 6, 2).astype(float), segments(clips)
    errors = np.hstack([x - w @ model.primitives_ @ r.T for x, w, r in zip(data, weights, resamplers, strict=True)])
    log_posterior = norm.logpdf(errors, scale=0.03).sum() + norm.logpdf(weights).sum()
    log_posterior += multivariate_normal(cov=covariance).logpdf(model.primitives_).sum()
    assert model.log_posterior_ == pytest.approx(log_posterior, abs=1e-3)
    assert model.vaf_ == pytest.approx(1 - (errors**2).mean() / np.mean([x.var(axis=1) for x in data]))

    def energy(flat):
        curves, own = flat[:16].view(2, 8), flat[16:].view(-1, 6, 2)
        pairs = zip(map(torch.tensor, data), own, map(torch.tensor, resamplers), strict=True)
        misfit = sum(((x - w @ curves @ r.T) ** 2).sum() for x, w, r in pairs) / 0.03**2
        return (misfit + (own**2).sum() + (curves @ torch.tensor(covariance).inverse() * curves).sum()) / 2

    best = torch.tensor(np.append(model.primitives_, weights))
    hessian = torch.autograd.functional.hessian(energy, best, vectorize=True).numpy()
    blocks = np.split(np.arange(len(best)), [8, *range(16, len(best), 12)])
    curvature = sum(np.linalg.slogdet(hessian[np.ix_(block, block)])[1] for block in blocks)
    laplace = log_posterior + len(best) / 2 * np.log(2 * np.pi) - curvature / 2
    assert model.log_evidence_ == pytest.approx(laplace, abs=1e-3)
    gradient = torch.autograd.functional.jacobian(energy, best).numpy()
    assert gradient @ np.linalg.solve(hessian + np.eye(len(best)), gradient) < 1e-2  # a Newton step gains nothing


@pytest.mark.parametrize("points", [10, 35])
def test_kernel_follows_the_papers_rule(points):
    clips, widths, variances = waves([7, 10, 35, 36, 90]), [], []
    lags = np.arange(-(points // 2), points // 2)
    for x in segments(clips):
        padded = np.pad(x, [(0, 0), (x.shape[1] // 2,) * 2], "edge")
        grid = resample(padded, 2 * points, axis=1)[:, points // 2 :][:, :points]
        z = grid.ravel()
        mass = np.maximum(np.correlate(z, z, "full")[len(z) - 1 + lags] / len(z) - z.mean() ** 2, 0)
        widths.append(np.sqrt(mass @ lags**2 / mass.sum()))
        variances.append(grid.var(axis=1).mean())
    model = TMP(3, points).fit(clips)
    assert (model.width_, model.variance_) == pytest.approx((np.mean(widths), np.mean(variances)), rel=1e-4)


def test_partial_sums_merge_and_orientation_is_unique():
    clips = waves([20, 30, 20, 45, 30, 200] * 3)
    whole = TMP(3).fit(clips)
    (merged,) = TMP(3).solutions(Sums.of(clips[10:], [35]) + Sums.of(clips[:10][::-1], [35]), [3])
    np.testing.assert_allclose(merged.primitives, whole.primitives_, atol=1e-3)
    products = whole.primitives_ @ whole.primitives_.T
    np.testing.assert_allclose(products, np.diag(np.sort(products.diagonal())[::-1]), atol=1e-8)
    assert (whole.primitives_.max(axis=1) >= -whole.primitives_.min(axis=1)).all()


def test_evidence_finds_a_width_for_fast_actions_and_unseen_clips_are_rebuilt():
    seen, unseen = waves(range(60, 100), cycles=6), waves([55, 123], cycles=6, seed=1)
    paper, chosen = TMP(3).fit(seen), TMP(3, width="evidence").fit(seen)
    assert paper.vaf_ < 0.5 and chosen.vaf_ > 0.98 and chosen.log_evidence_ > paper.log_evidence_
    assert np.std(chosen.reconstruct(unseen).batch().values - unseen.batch().values) < 0.02
    assert list(chosen.get_feature_names_out()[2:4]) == ["a.x.TMP3", "a.y.TMP1"]


@pytest.mark.parametrize("scale", [0, 1, 1000])
def test_still_tiny_and_large_clips_are_encoded(scale):
    still = [replace(clip, values=scale * np.repeat(clip.values[:1], n, 0)) for n, clip in enumerate(waves([1] * 4), 1)]
    fitted = TMP(20).fit(still).reconstruct(still)
    np.testing.assert_allclose(fitted.batch().values, Clips(still).batch().values, atol=0.01 * max(scale, 1))


@pytest.mark.parametrize("transform", [TMP(2), Legendre(2)], ids=repr)
@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_gaps_are_refused_by_id_and_unseen_points_are_zero(transform, fault):
    clips = list(waves([20, 25, 30]))
    gapped, hidden = clips[0].values.copy(), clips[0].values.copy()
    gapped[4, 0, 1], hidden[:, 0, 1] = fault, np.nan
    with pytest.raises(ValueError, match=r"have some: holed\. Apply FillGaps"):
        transform.fit_transform([*clips, replace(clips[0], values=gapped, id="holed")])
    first, second = transform.fit(clips).transform(replace(clips[0], values=hidden)).reshape(2, -1)
    assert first.all() and not second.any()


@pytest.mark.parametrize(
    "settings", [{"primitives": 0}, {"points": 3}, {"points": 10**6}, {"width": "wide"}, {"noise": 0}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"Expected.*{next(iter(settings))}"):
        TMP(**settings).fit(waves([20]))


@pytest.mark.parametrize("degree", [30, 60, 200])
def test_a_high_legendre_degree_still_gives_the_clip_back(degree):
    clips = waves([31, 90])
    np.testing.assert_allclose(Legendre(degree).reconstruct(clips).batch().values, clips.batch().values, atol=0.05)


def test_utd_mhad(sources):
    clips = BodyFrame("frame", heading=False, size=False).transform(list(load_dataset("utd-mhad").values()))
    assert TMP().fit(clips).vaf_ > 0.836  # what the authors' code reaches
    polynomials = (np.polynomial.legendre.legfit(np.linspace(-1, 1, x.shape[1]), x.T, 9) for x in segments(clips))
    np.testing.assert_allclose(Legendre(9).transform(clips), [c.T.ravel() for c in polynomials], atol=1e-5)
