"""The works that the Methods paragraph may cite, in APA style."""

# How each is cited in the text, and its entry, with the italic part between stars.
_WORKS = {
    "baayen": (
        "Baayen et al., 2008",
        "Baayen, R. H., Davidson, D. J., & Bates, D. M. (2008). Mixed-effects modeling with "
        "crossed random effects for subjects and items. *Journal of Memory and Language, 59*(4), "
        "390-412.",
    ),
    "bakdash": (
        "Bakdash & Marusich, 2017",
        "Bakdash, J. Z., & Marusich, L. R. (2017). Repeated measures correlation. "
        "*Frontiers in Psychology, 8*, 456.",
    ),
    "balasubramanian": (
        "Balasubramanian et al., 2015",
        "Balasubramanian, S., Melendez-Calderon, A., Roby-Brami, A., & Burdet, E. (2015). On the "
        "analysis of movement smoothness. *Journal of NeuroEngineering and Rehabilitation, 12*, "
        "112.",
    ),
    "bell": (
        "Bell & McCaffrey, 2002",
        "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
        "regression with multi-stage samples. *Survey Methodology, 28*(2), 169-181.",
    ),
    "benjamini": (
        "Benjamini & Hochberg, 1995",
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical "
        "and powerful approach to multiple testing. *Journal of the Royal Statistical Society: "
        "Series B, 57*(1), 289-300.",
    ),
    "cousineau": (
        "Cousineau, 2005",
        "Cousineau, D. (2005). Confidence intervals in within-subject designs: A simpler solution "
        "to Loftus and Masson's method. *Tutorials in Quantitative Methods for Psychology, 1*(1), "
        "42-45.",
    ),
    "gardony": (
        "Gardony et al., 2014",
        "Gardony, A. L., Taylor, H. A., & Brunyé, T. T. (2014). What does physical rotation reveal "
        "about mental rotation? *Psychological Science, 25*(2), 605-612.",
    ),
    "holm": (
        "Holm, 1979",
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
        "*Scandinavian Journal of Statistics, 6*(2), 65-70.",
    ),
    "khazoum": (
        "Khazoum et al., 2025",
        "Khazoum, R., Fernandes, D., Krylov, A., Li, Q., & Deny, S. (2025). *A deep learning model "
        "of mental rotation informed by interactive VR experiments*. arXiv:2512.13517.",
    ),
    "morey": (
        "Morey, 2008",
        "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau "
        "(2005). *Tutorials in Quantitative Methods for Psychology, 4*(2), 61-64.",
    ),
    "pustejovsky": (
        "Pustejovsky & Tipton, 2018",
        "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance "
        "estimation and hypothesis testing in fixed effects models. *Journal of Business & "
        "Economic Statistics, 36*(4), 672-683.",
    ),
    "rouder": (
        "Rouder et al., 2009",
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t "
        "tests for accepting and rejecting the null hypothesis. *Psychonomic Bulletin & Review, "
        "16*(2), 225-237.",
    ),
}


class Citations(dict[str, str]):
    """Fills ``{morey}`` in ``str.format_map`` with its citation, and remembers what was cited."""

    def __missing__(self, key: str) -> str:
        return self.setdefault(key, _WORKS[key][0])

    def references(self) -> list[list[str]]:
        """Return each cited work's entry in three parts, of which the second is in italics."""
        return sorted(_WORKS[key][1].split("*") for key in self)
