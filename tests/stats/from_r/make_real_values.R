# Writes real_models.csv and real_bayes_factors.csv, from the real data. It needs lmerTest and
# BayesFactor. In this folder, with VRBEHAVIOR_DATA naming the folder of real data:
#   vrbehavior count-actions $VRBEHAVIOR_DATA/khazoum-2025/mr_vr_*.csv -o khazoum.csv
#   Rscript make_real_values.R khazoum.csv
suppressMessages({library(lmerTest); library(BayesFactor)})

folder <- Sys.getenv("VRBEHAVIOR_DATA")
only_csv <- function(name) read.csv(Sys.glob(file.path(folder, name, "*.csv")))
is_true <- function(values) toupper(values) == "TRUE"
# From -1 to 1 over the range of disparities.
turn <- function(deg) (deg - mean(range(deg))) / (diff(range(deg)) / 2)

study <- transform(read.csv(commandArgs(TRUE)[1]),
  correct = is_true(correct), is_match = is_true(is_match), turn = turn(disparity_deg),
  setup = (setup == "No-Action") - 0.5
)
matches <- subset(study, correct & is_match)
spacetop <- transform(subset(only_csv("spacetop"), response_match != ""),
  correct = is_true(is_match) == is_true(response_match), turn = turn(disparity_deg)
)
ganis <- transform(only_csv("ganis-kievit-2015"), turn = turn(Angle), participant = Subject)

tight <- list(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9, maxfun = 1e5))
linear <- function(formula, rows) lmer(formula, rows, control = do.call(lmerControl, tight))
general <- function(formula, rows, family) {
  glmer(formula, rows, family, control = do.call(glmerControl, tight))
}
fits <- suppressMessages(list(
  times = linear(rt_s ~ turn * setup + (turn * setup | participant) + (1 | shape), matches),
  accuracy = general(correct ~ turn + (turn | participant) + (1 | shape), study[study$setup < 0, ], binomial),
  counts = general(n_actions ~ turn + (turn | participant) + (1 | shape), matches[matches$setup < 0, ], poisson),
  mirror_counts = general(
    n_actions ~ turn + (1 | participant), subset(study, correct & !is_match & setup < 0), poisson
  ),
  spacetop = general(correct ~ turn + (turn | participant) + (1 | image), spacetop, binomial),
  ganis = general(Correct ~ turn + (turn | participant), ganis, binomial)
))
rows <- lapply(names(fits), function(name) {
  table <- coef(summary(fits[[name]]))[-1, , drop = FALSE]
  df <- if ("df" %in% colnames(table)) table[, "df"] else NA
  data.frame(model = name, effect = rownames(table), signif(cbind(estimate = table[, 1], se = table[, 2], df), 7))
})
write.csv(do.call(rbind, rows), "real_models.csv", row.names = FALSE)

bf10 <- function(...) signif(extractBF(ttestBF(..., rscale = "medium"))$bf, 7)
cells <- with(matches[matches$setup < 0, ], tapply(rt_s, list(participant, disparity_deg), mean))
people <- aggregate(TimeSecs ~ participant + Sex, ganis[ganis$Correct == 1, ], mean)
write.csv(row.names = FALSE, file = "real_bayes_factors.csv", data.frame(
  contrast = c("180 - 120", "120 - 0", "M - F"),
  bf10 = suppressMessages(c(
    bf10(cells[, "180"] - cells[, "120"]), bf10(cells[, "120"] - cells[, "0"]),
    bf10(people$TimeSecs[people$Sex == "M"], people$TimeSecs[people$Sex == "F"])
  ))
))
