graphferry_layer(frontends/cntk
  SOURCES
    cntk.cpp
    dictionary.cpp
    lower/cells.cpp
    lower/convolution.cpp
    lower/elementwise.cpp
    lower/layers.cpp
    lower/layout.cpp
    lower/pooling.cpp
    lower/recurrence.cpp
    lower/reduction.cpp
    lower/sequence.cpp
    lower/windows.cpp
    minibatch.cpp
    network.cpp
    schedule.cpp
    selection.cpp
    translator.cpp
    v1_network.cpp
    v1_payloads.cpp
    v1_stream.cpp
    v2_network.cpp
  USES ir mappings
  LINKS protobuf::libprotobuf)
