"""KAGS, section 3.3: the group-wise semantic module (GSM), of second-order pooling (SOP)."""

from torch import Tensor, nn

from photale.models.papers.kags_attention import Rows

#: Outputs of the row-wise convolution for each row, as in Gao et al. (2019), whom KAGS follows.
ROW_FILTERS = 4


class SecondOrderPooling(nn.Module):
    """SOP(X) = f_1x1(f_row(R(f_1x1(X))^T R(f_1x1(X)))), equation 7.

    X comes with its h * w places already in one axis, where a 1x1 convolution is a linear layer.
    """

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(width, channels)
        self.row_wise = nn.Conv1d(channels, ROW_FILTERS * channels, channels, groups=channels)
        self.expand = nn.Linear(ROW_FILTERS * channels, width)
        # Not in the paper. Without it, the GSM's result grows as its input's fourth power.
        self.norm = nn.LayerNorm(width)

    def forward(self, places: Rows) -> Tensor:
        """(items, places, width) to (items, width)"""
        mask = places.mask[..., None]
        reduced = self.reduce(places.values) * mask  # (items, places, c)
        # A mean, not the paper's sum, so that an album may have any number of photos.
        covariance = reduced.mT @ (reduced / mask.sum(1, keepdim=True))  # (items, c, c)
        return self.norm(self.expand(self.row_wise(covariance).squeeze(-1)))


class GroupWiseSemantic(nn.Module):
    """A = SOP([SOP(C^1), ..., SOP(C^N)]), equation 8."""

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.of_photo = SecondOrderPooling(width, channels)
        self.of_album = SecondOrderPooling(width, channels)

    def forward(self, maps: Tensor, sizes: list[int]) -> Tensor:
        """(photos, places, width) to (albums, width). `sizes` counts each album's photos."""
        everywhere = maps.new_ones(maps.shape[:2]).bool()
        return self.of_album(grouped(self.of_photo(Rows(maps, everywhere)), sizes))


class GroupMean(nn.Module):
    """What stands in the GSM's place in the ablations without it: first-order pooling."""

    def forward(self, maps: Tensor, sizes: list[int]) -> Tensor:
        photos = grouped(maps.mean(1), sizes)
        return photos.values.sum(1) / photos.mask.sum(1, keepdim=True)


def grouped(photos: Tensor, sizes: list[int]) -> Rows:
    """(photos, width) to (albums, the most photos, width)"""
    columns = photos, photos.new_ones(len(photos)).bool()
    pad = nn.utils.rnn.pad_sequence
    return Rows(*(pad(each.split(sizes), batch_first=True) for each in columns))
