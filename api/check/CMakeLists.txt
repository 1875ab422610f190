target_sources(graphferry_api PRIVATE
  counterpart.cpp
  coverage.cpp
  diagnosis.cpp
  input_roles.cpp
  replay.cpp
  sampler.cpp
  trace.cpp
  trial.cpp
  ../report/figures.cpp
  ../report/operators.cpp
  ../report/report.cpp)
