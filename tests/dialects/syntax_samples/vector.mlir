#dot = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
  iterator_types = ["reduction"]
}
func.func @f(%v: vector<4xf32>, %s: vector<[2]xf32>, %z: vector<f32>, %m: vector<2x3xf32>, %x: f32) {
  %dot = vector.contract #dot %v, %v, %x : vector<4xf32>, vector<4xf32> into f32
  %outer = vector.outerproduct %v, %s : vector<4xf32>, vector<[2]xf32>
  %axpy = vector.outerproduct %v, %x, %v {kind = #vector.kind<mul>} : vector<4xf32>, f32
  %rows = vector.shuffle %m, %m [0, 3, 1] : vector<2x3xf32>, vector<2x3xf32>
  %pair = vector.shuffle %z, %z [0, 1] : vector<f32>, vector<f32>
  %parts:2 = vector.to_elements %pair : vector<2xf32>
  %whole = vector.from_elements %parts#1, %x : vector<2xf32>
  return
}
