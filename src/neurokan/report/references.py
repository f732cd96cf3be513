"""What the methods paragraph may cite."""

_WORKS = {
    "mpf-kansc": "An Interpretable Multi-Plane Fusion Framework With Kolmogorov–Arnold Network Guided "
    "Attention Enhancement for Alzheimer's Disease Diagnosis.",
    "karnet": "KARNet: A Novel Deep-Learning Approach for Dementia Stage Detection in MRI Images.",
    "deepbet": "Fisch L et al. (2024). Computers in Biology and Medicine 179:108845.",
    "hd-bet": "Isensee F et al. (2019). Human Brain Mapping 40:4952.",
    "fsl": "Jenkinson M et al. (2012). NeuroImage 62:782.",
    "icbm": "Fonov V et al. (2011). NeuroImage 54:313.",
    "n4": "Tustison NJ et al. (2010). IEEE Transactions on Medical Imaging 29:1310.",
    "auc": "Hanley JA, McNeil BJ (1982). Radiology 143:29.",
    "gradcam": "Selvaraju RR et al. (2017). IEEE International Conference on Computer Vision, 618.",
    "aal3": "Rolls ET et al. (2020). NeuroImage 206:116189.",
    "snakemake": "Mölder F et al. (2021). F1000Research 10:33.",
}


class References:
    """Numbers each work when it is first cited."""

    def __init__(self) -> None:
        self.cited: list[str] = []

    def __call__(self, key: str) -> str:
        if _WORKS[key] not in self.cited:
            self.cited.append(_WORKS[key])
        return f"[{self.cited.index(_WORKS[key]) + 1}]"
