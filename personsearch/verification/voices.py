"""The voice expert: a Gaussian mixture of everybody's speech, adapted to one person (Albiol et al., section 3)."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Frames = NDArray[np.float32]

GAUSSIANS = 64
FRAMES_PER_GAUSSIAN = 40
"""With less speech than this, the background model gets fewer Gaussians."""
RELEVANCE = 16.0
"""How many of a person's frames move a Gaussian half way to them."""
VARIANCE_FLOOR = 0.01
"""As a share of the frames' own. Without one, a Gaussian can collapse onto a repeated frame."""
EM_STEPS, EM_TOLERANCE = 15, 0.01
FEWEST_FRAMES = 25
MOST_FRAMES_PER_CLIP = 1500
MOST_BACKGROUND_FRAMES = 20_000


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians with diagonal covariances, one per row."""

    weights: Frames
    means: Frames
    variances: Frames

    def joint(self, frames: Frames) -> Frames:
        """log p(frame, Gaussian): a row for each frame, a column for each Gaussian."""
        precision = 1 / self.variances
        # The exponent -(x - m)^2 / (2 v) is expanded, so that each of its three terms is one matrix product.
        log_normaliser = np.log(2 * np.pi * self.variances)
        constant = np.log(self.weights) - (log_normaliser + self.means**2 * precision).sum(axis=1) / 2
        linear = frames @ (self.means * precision).T
        quadratic = frames**2 @ precision.T / 2
        return np.asarray(constant + linear - quadratic, np.float32)

    def log_likelihood(self, frames: Frames) -> Frames:
        """log p(frame). A person's less the background's, averaged over a clip, is equation 2."""
        joint = self.joint(frames)
        largest = joint.max(axis=1)  # taken out of the sum, so that it cannot underflow
        return np.asarray(largest + np.log(np.exp(joint - largest[:, None]).sum(axis=1)), np.float32)


def features(mfcc: ArrayLike, keep_mean: bool = False) -> Frames:
    """A clip's MFCCs without loudness, and without their mean, which says more of the room than of the speaker."""
    frames = np.asarray(mfcc, np.float32)[:, 1:]
    if not len(frames):
        return frames
    return _thin(frames if keep_mean else frames - frames.mean(axis=0), MOST_FRAMES_PER_CLIP)


def background_model(frames: Frames) -> Mixture:
    """The mixture that stands for "somebody else": p(S | BM) in equation 2."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    sample = _thin(frames, MOST_BACKGROUND_FRAMES).astype(np.float64)
    gaussians = int(np.clip(len(sample) // FRAMES_PER_GAUSSIAN, 1, GAUSSIANS))
    least_variance = VARIANCE_FLOOR * sample.var(axis=0).mean() + 1e-6
    mixture = GaussianMixture(
        gaussians,
        covariance_type="diag",
        reg_covar=least_variance,
        init_params="k-means++",
        max_iter=EM_STEPS,
        tol=EM_TOLERANCE,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # later steps change no decision
        mixture.fit(sample)
    return Mixture(*(np.asarray(part, np.float32) for part in (mixture.weights_, mixture.means_, mixture.covariances_)))


def adapt(background: Mixture, frames: Frames, relevance: float = RELEVANCE) -> Mixture:
    """MAP adaptation: each mean moves towards the person's frames that it accounts for, further for more."""
    responsibility = np.exp(
        background.joint(frames) - background.log_likelihood(frames)[:, None]
    )  # (frames, Gaussians)
    counts, sums = responsibility.sum(axis=0), responsibility.T @ frames
    means = (sums + relevance * background.means) / (counts + relevance)[:, None]
    return replace(background, means=means)


def _thin(frames: Frames, most: int) -> Frames:
    return frames if len(frames) <= most else frames[np.linspace(0, len(frames) - 1, most).astype(int)]
