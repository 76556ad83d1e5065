# Writes the reference values in this folder, from the simulated study in study.csv.gz, which is
# synthetic.training_study(11, 16, 48, effect_ms_per_deg=4, seed=8) with a third site added.
# In this folder: Rscript make_values.R. It needs afex, lmerTest and clubSandwich.
suppressMessages({library(afex); library(lmerTest); library(clubSandwich)})

trials <- read.csv("study.csv.gz")
trials$correct <- trials$correct == "True"
people <- trials[!duplicated(trials$participant), ]
trials$age <- trials$age - mean(people$age)

# Each coefficient is a level minus the first, averaged over the other factors.
differences <- function(values, levels) {
  values <- factor(values, levels)
  contrasts(values) <- contr.treatment(length(levels)) - 1 / length(levels)
  values
}
trials$group <- differences(trials$group, c("control", "training"))
trials$visit <- differences(trials$visit, c("pre", "post"))
trials$site <- differences(trials$site, c("a", "b", "c"))
trials$turn <- (trials$disparity_deg - 90) / 90
matches <- trials[trials$correct & trials$is_match == "True", ]
save <- function(table, name) {
  write.csv(cbind(effect = rownames(table), signif(as.data.frame(table), 9)), name, row.names = FALSE)
}

for (covariate in list(NULL, "age")) {
  fit <- suppressWarnings(aov_ez(
    "participant", "rt_s", matches, between = "group", within = c("visit", "disparity_deg"),
    covariate = covariate, factorize = FALSE, fun_aggregate = mean, type = 3,
    anova_table = list(correction = "GG", es = "pes")
  ))
  save(fit$anova_table, paste0("anova", if (length(covariate)) "_age", ".csv"))
}

tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e5))
random <- "+ (visit * turn | participant)"
fit <- lmer(paste("rt_s ~ group * visit * turn", random), matches, control = tight)
save(coef(summary(fit)), "mixed.csv")
fit <- lmer(rt_s ~ (site + age) * turn + (turn | participant), matches, control = tight)
save(anova(fit), "mixed_sites.csv")

robust <- function(fit, rows) {
  test <- coef_test(fit, vcov = "CR2", cluster = rows$participant, test = "Satterthwaite")
  data.frame(beta = test$beta, se = test$SE, df = test$df_Satt, row.names = names(coef(fit)))
}
save(robust(glm(correct ~ group * visit * turn, binomial, trials), trials), "binomial.csv")
save(robust(glm(n_actions ~ group * visit * turn, poisson, matches), matches), "count.csv")

# Joint tests, with sites so unequal that the coefficients' own degrees of freedom differ.
few <- matches[matches$site != "c" | matches$participant %in% head(people$participant[people$site == "c"], 3), ]
few$angle <- differences(few$disparity_deg, c(0, 60, 120, 180))
fit <- glm(n_actions ~ site * angle, poisson, few)
joint <- sapply(c(site = "^site.$", angle = "^angle.$", "site:angle" = ":"), function(pattern) {
  test <- Wald_test(fit, constrain_zero(pattern, reg_ex = TRUE), "CR2", cluster = few$participant, test = "HTZ")
  c(F = test$Fstat, df = test$df_denom)
})
save(t(joint), "count_joint.csv")

versions <- sapply(c("base", "afex", "lme4", "lmerTest", "clubSandwich", "BayesFactor"), \(p) format(packageVersion(p)))
writeLines(paste(names(versions), versions), "versions.txt")
