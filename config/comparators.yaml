# The networks that KARNet's paper compares with, pretrained on ImageNet, each with a linear head.
# The paper gives no recipe for them. Smaller batches fit in memory, and 0.001 is a usual rate for them.
experiments:
  karnet: {}
  vgg16:
    network: karnet
    karnet: {backbone: vgg16.tv_in1k, components: 0, head: linear}
    training: {batch_size: 16, learning_rate: 0.001}
  densenet121:
    network: karnet
    karnet: {backbone: densenet121.tv_in1k, components: 0, head: linear}
    training: {batch_size: 16, learning_rate: 0.001}
  vit:
    network: karnet
    karnet: {backbone: vit_base_patch16_224.augreg2_in21k_ft_in1k, components: 0, head: linear}
    training: {batch_size: 16, learning_rate: 0.001}
  hybrid-rvit:
    network: karnet
    karnet: {backbone: resnet50.a1_in1k+vit_base_patch16_224.augreg2_in21k_ft_in1k, components: 0, head: linear}
    training: {batch_size: 16, learning_rate: 0.001}
