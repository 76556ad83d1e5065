"""The works that the Methods paragraph may cite, in APA style."""

import re

# The italic part of each entry stands between stars.
_WORKS = {
    "baayen": (
        "Baayen, R. H., Davidson, D. J., & Bates, D. M. (2008). Mixed-effects modeling with "
        "crossed random effects for subjects and items. *Journal of Memory and Language, 59*(4), "
        "390-412."
    ),
    "bahill": (
        "Bahill, A. T., Clark, M. R., & Stark, L. (1975). The main sequence, a tool for studying "
        "human eye movements. *Mathematical Biosciences, 24*(3-4), 191-204."
    ),
    "bakdash": (
        "Bakdash, J. Z., & Marusich, L. R. (2017). Repeated measures correlation. "
        "*Frontiers in Psychology, 8*, 456."
    ),
    "balasubramanian": (
        "Balasubramanian, S., Melendez-Calderon, A., Roby-Brami, A., & Burdet, E. (2015). On the "
        "analysis of movement smoothness. *Journal of NeuroEngineering and Rehabilitation, 12*, "
        "112."
    ),
    "bell": (
        "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
        "regression with multi-stage samples. *Survey Methodology, 28*(2), 169-181."
    ),
    "benjamini": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical "
        "and powerful approach to multiple testing. *Journal of the Royal Statistical Society: "
        "Series B, 57*(1), 289-300."
    ),
    "cousineau": (
        "Cousineau, D. (2005). Confidence intervals in within-subject designs: A simpler solution "
        "to Loftus and Masson's method. *Tutorials in Quantitative Methods for Psychology, 1*(1), "
        "42-45."
    ),
    "gardony": (
        "Gardony, A. L., Taylor, H. A., & Brunyé, T. T. (2014). What does physical rotation reveal "
        "about mental rotation? *Psychological Science, 25*(2), 605-612."
    ),
    "hautus": (
        "Hautus, M. J. (1995). Corrections for extreme proportions and their biasing effects on "
        "estimated values of d\N{PRIME}. *Behavior Research Methods, Instruments, & Computers, "
        "27*(1), 46-51."
    ),
    "holm": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
        "*Scandinavian Journal of Statistics, 6*(2), 65-70."
    ),
    "khazoum": (
        "Khazoum, R., Fernandes, D., Krylov, A., Li, Q., & Deny, S. (2025). *A deep learning model "
        "of mental rotation informed by interactive VR experiments*. arXiv:2512.13517."
    ),
    "maris": (
        "Maris, E., & Oostenveld, R. (2007). Nonparametric statistical testing of EEG- and "
        "MEG-data. *Journal of Neuroscience Methods, 164*(1), 177-190."
    ),
    "morey": (
        "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau "
        "(2005). *Tutorials in Quantitative Methods for Psychology, 4*(2), 61-64."
    ),
    "pustejovsky": (
        "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance "
        "estimation and hypothesis testing in fixed effects models. *Journal of Business & "
        "Economic Statistics, 36*(4), 672-683."
    ),
    "rouder": (
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t "
        "tests for accepting and rejecting the null hypothesis. *Psychonomic Bulletin & Review, "
        "16*(2), 225-237."
    ),
    "sassenhagen": (
        "Sassenhagen, J., & Draschkow, D. (2019). Cluster-based permutation tests of MEG/EEG data "
        "do not establish significance of effect latency or location. *Psychophysiology, 56*(6), "
        "e13335."
    ),
    "turner": (
        "Turner, B. M., & Sederberg, P. B. (2014). A generalized, likelihood-free method for "
        "posterior estimation. *Psychonomic Bulletin & Review, 21*(2), 227-250."
    ),
    "steegen": (
        "Steegen, S., Tuerlinckx, F., Gelman, A., & Vanpaemel, W. (2016). Increasing transparency "
        "through a multiverse analysis. *Perspectives on Psychological Science, 11*(5), 702-712."
    ),
    "townsend": (
        "Townsend, J. T., & Ashby, F. G. (1983). *Stochastic modeling of elementary psychological "
        "processes*. Cambridge University Press."
    ),
    "wagenmakers": (
        "Wagenmakers, E.-J., van der Maas, H. L. J., & Grasman, R. P. P. P. (2007). An "
        "EZ-diffusion model for response time and accuracy. *Psychonomic Bulletin & Review, "
        "14*(1), 3-22."
    ),
}


class Citations(dict[str, str]):
    """Fills ``{morey}`` in ``str.format_map`` with its citation, and remembers what was cited."""

    def __missing__(self, key: str) -> str:
        authors, year = re.split(r" \((\d{4})\)", _WORKS[key])[:2]
        surnames = re.findall(r"([\w-]+), [A-Z]\.", authors)
        cited = " & ".join(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
        return self.setdefault(key, f"{cited}, {year}")

    def references(self) -> list[list[str]]:
        """Return each cited work's entry in three parts, of which the second is in italics."""
        return sorted(_WORKS[key].split("*") for key in self)
