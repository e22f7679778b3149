import numpy as np
from photos import make_photo
from PIL import Image

from photale.configs.profile import load_settings
from photale.models.siglip import OnnxEncoder, TorchEncoder


def test_int8_embeddings_agree_with_torch_and_ignore_their_batch(tiny, tmp_path):
    model = load_settings(tiny, {}).extract.model
    photos = [make_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(4)]

    def load(path):
        return path and Image.open(path)

    missing, *reference = TorchEncoder(model, "cpu").embed([None, *photos], load)
    assert missing is None
    for merge, tolerance in [(0, 0.999), (18, 0.98)]:
        encoder = OnnxEncoder(model, merge)
        embeddings = np.array(encoder.embed(photos, load))
        cosines = embeddings @ np.array(reference).T
        assert cosines.diagonal().min() > tolerance
        assert cosines.argmax(1).tolist() == [0, 1, 2, 3]
        assert np.array_equal(encoder.embed(photos[2:3], load)[0], embeddings[2])
