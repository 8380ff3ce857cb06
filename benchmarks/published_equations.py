"""Hyperformer and ST-GCN in evaluation, an equation to a line, on the weights of kinehub's modules."""

import torch
from torch.nn import functional


def hyperformer(module, points):
    clips, frames, persons, joints, dims = points.shape
    x = torch.stack([norm(points[:, :, m].flatten(2).mT) for m, norm in enumerate(module.norms)], dim=1)
    x = x.reshape(clips * persons, joints, dims, frames).permute(0, 2, 3, 1).contiguous()
    for block in module.blocks:
        h = _attention(block.attention, x)
        reduce, width = block.reduce, block.pooled.num_features
        near, far, peaks = (_normed(reduce, h, slice(i * width, (i + 1) * width)).relu() for i in range(3))
        peaks = block.pooled(functional.max_pool2d(peaks, (3, 1), (block.stride, 1), (1, 0)))
        branches = _normed(block.near, near), _normed(block.far, far), peaks, _normed(block.direct, h)
        x = (torch.cat(branches, dim=1) + _normed(block.skip, x)).relu()
    return module.head(x.reshape(clips, persons, x.shape[1], -1).mean(3).mean(1))


def st_gcn(module, points):
    clips, frames, persons, joints, dims = points.shape
    x = module.norm(points.permute(0, 2, 3, 4, 1).reshape(clips * persons, -1, frames))
    x = x.reshape(-1, joints, dims, frames).permute(0, 2, 3, 1).contiguous()
    for block in module.blocks:
        messages = _convolve(block.project, x).unflatten(1, (3, -1))
        gathered = torch.einsum("nsctv,svw->nctw", messages, module.subsets * block.mask).contiguous()
        result = _normed(block.temporal, block.norm(gathered).relu())
        x = (result if block.skip is None else result + _normed(block.skip, x)).relu()
    return module.head(x.reshape(clips, persons, x.shape[1], -1).mean(3).mean(1))


def _attention(layer, x):
    def heads(features):
        return features.unflatten(1, layer.u.shape)

    group_means = torch.einsum("nctv,gv->nctg", x, layer.means)
    e = heads(_convolve(layer.hyperedge, group_means[..., layer.groups].contiguous()))
    normed = layer.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2).contiguous()
    q, k, v = map(heads, _convolve(layer.qkv, normed).chunk(3, dim=1))
    joint_to_joint = torch.einsum("nhdti,nhdtj->nthij", q, k)
    by_hops = torch.einsum("nhdti,ijhd->nthij", q, layer.rho[layer.hops])
    joint_to_hyperedge = torch.einsum("nhdti,nhdtj->nthij", q, e)
    hyperedge_bias = torch.einsum("hd,nhdtj->nthj", layer.u, e)[:, :, :, None]
    scores = (joint_to_joint + by_hops + joint_to_hyperedge + hyperedge_bias) / layer.u.shape[1] ** 0.5
    o = torch.einsum("nthij,nhdtj->nhdti", layer.alpha * scores.softmax(-1) + layer.outer, v).flatten(1, 2)
    return _convolve(layer.project, o.contiguous()) + _convolve(layer.skip, x)


def _convolve(layer, x, outputs=slice(None)):
    if isinstance(layer, torch.nn.Identity):
        return x
    bias = None if layer.bias is None else layer.bias[outputs]
    stride = (getattr(layer, "step", layer.stride[0]), 1)
    weight = layer.weight[outputs].contiguous()
    return functional.conv2d(x, weight, bias, stride, layer.padding, layer.dilation, layer.groups)


def _normed(layer, x, outputs=slice(None)):
    if isinstance(layer, torch.nn.Identity):
        return x
    statistics = (part[outputs] for part in (*list(layer.norm.buffers())[:2], layer.norm.weight, layer.norm.bias))
    return functional.batch_norm(_convolve(layer.convolution, x, outputs), *statistics)
