"""Find a photo's regions: DETR, detectron2's Faster R-CNN, or a file of features made elsewhere."""
