func.func @f(%x: f32, %v: vector<4xf32>, %i: index, %n: i32, %t: tensor<2xf32>) {
  %one = complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>
  %z = complex.create %x, %x : complex<f32>
  %length = complex.abs %z fastmath<nnan,contract> : complex<f32>
  %same = complex.eq %z, %one : complex<f32>
  %power = complex.powi %z, %n : complex<f32>, i32
  %bits = complex.bitcast %z : complex<f32> to i64
  %four = index.constant 4
  %yes = index.bool.constant true
  %less = index.cmp ult(%i, %four)
  %narrow = index.casts %i : index to i32
  %width = index.sizeof
  %sin, %cos = math.sincos %v : vector<4xf32>
  %nan = math.isnan %t : tensor<2xf32>
  %raised = math.fpowi %x, %n : f32, i32
  %clamped = math.clampf %x to [%x, %x] : f32
  %bad = ub.poison : vector<4xf32>
  %worse = ub.poison <#ub.poison> : i32
  vector.print %x : f32 punctuation <comma>
  vector.print str "done"
  ub.unreachable
}
