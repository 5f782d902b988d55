#id = affine_map<(i) -> (i)>
memref.global "private" @scale : memref<f32> = dense<2.0>
memref.global "private" @bias : memref<f32> = dense<0.5>

func.func private @log(f32, index) -> i1

func.func @scaled(%input: tensor<16xf32>, %n: index) -> tensor<16xf32> {
  %scale = memref.get_global @scale : memref<f32>
  %bias = memref.get_global @bias : memref<f32>
  %factor = memref.load %scale[] : memref<f32>
  %offset = memref.load %bias[] : memref<f32>
  %ok = call @log(%factor, %n) : (f32, index) -> i1
  %empty = tensor.empty() : tensor<16xf32>
  %result = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%input : tensor<16xf32>) outs(%empty : tensor<16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %product = arith.mulf %in, %factor : f32
    %sum = arith.addf %product, %offset : f32
    linalg.yield %sum : f32
  } -> tensor<16xf32>
  return %result : tensor<16xf32>
}

func.func @total(%input: tensor<16xf32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %values = call @scaled(%input, %n) : (tensor<16xf32>, index) -> tensor<16xf32>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %zero) -> f32 {
    %value = tensor.extract %values[%i] : tensor<16xf32>
    %keep = func.call @log(%value, %i) : (f32, index) -> i1
    %next = scf.if %keep -> f32 {
      %sum = arith.addf %partial, %value : f32
      scf.yield %sum : f32
    } else {
      scf.yield %partial : f32
    }
    scf.yield %next : f32
  }
  %negative = arith.cmpf olt, %total, %zero : f32
  cf.cond_br %negative, ^flip, ^exit(%total : f32)
^flip:
  %flipped = arith.negf %total : f32
  %logged = call @log(%flipped, %c0) : (f32, index) -> i1
  cf.br ^exit(%flipped : f32)
^exit(%magnitude: f32):
  return %magnitude : f32
}
