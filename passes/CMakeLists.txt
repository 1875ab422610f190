graphferry_layer(passes USES support ir)
