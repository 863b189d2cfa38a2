lbo_library(workqueue .)
