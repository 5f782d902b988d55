!pair = !spirv.struct<(i32, i32)>
spirv.module @m Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.SpecConstant @one spec_id(3) = 1 : i32
  spirv.SpecConstantComposite @both (@one, @one) : vector<2xi32>
  spirv.EXT.SpecConstantCompositeReplicate @all (@one) : vector<2xi32>
  spirv.GlobalVariable @buffer bind(0, 1) : !spirv.ptr<i32, StorageBuffer>
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @set initializer(@one) : !spirv.ptr<i32, Private>
  spirv.func @f(%c: i1, %p: !spirv.ptr<i32, StorageBuffer>,
                %nested: !spirv.struct<(f32 [0], !spirv.array<4 x vector<2xf16>, stride=4> [4])>,
                %matrix: !spirv.matrix<3 x vector<3xf32>>,
                %image: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>) "None" {
    %k = spirv.Constant 1 : i32
    %yes = spirv.Constant true
    %list = spirv.Constant [1 : i32, 2 : i32] : !spirv.array<2 x i32>
    %dense = spirv.Constant dense<1> : tensor<2xi32> : !spirv.array<2 x i32>
    %v = spirv.Variable init(%k) : !spirv.ptr<i32, Function>
    %x = spirv.Load "StorageBuffer" %p ["Aligned", 4] : i32
    spirv.Store "Function" %v, %x ["Volatile"] : i32
    spirv.CopyMemory "Function" %v, "StorageBuffer" %p ["Aligned", 4], ["Volatile"] : i32
    spirv.INTEL.SubgroupBlockWrite "StorageBuffer" %p, %x : i32
    %old = spirv.AtomicIAdd <Device> <None> %p, %x : !spirv.ptr<i32, StorageBuffer>
    %sum = spirv.IAddCarry %x, %old : !pair
    %half = spirv.CompositeExtract %nested[1 : i32, 2 : i32, 0 : i32] : !spirv.struct<(f32 [0], !spirv.array<4 x vector<2xf16>, stride=4> [4])>
    %column = spirv.CompositeExtract %matrix[1 : i32] : !spirv.matrix<3 x vector<3xf32>>
    %new = spirv.CompositeInsert %x, %sum[0 : i32] : i32 into !pair
    %fma = spirv.GL.Fma %half, %half, %half : f16
    %plain = spirv.Image %image : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>
    %texel = spirv.ImageSampleExplicitLod %image, %column ["Lod"], %half : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>, vector<3xf32>, f16 -> vector<4xf32>
    %chosen = spirv.mlir.selection control(Flatten) -> i32 {
      spirv.BranchConditional %c [1, 2], ^cases, ^merge(%k : i32)
    ^cases:
      spirv.Switch %x : i32, [
        default: ^merge(%x : i32),
        1: ^merge(%old : i32)
      ]
    ^merge(%r: i32):
      spirv.mlir.merge %r : i32
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @f, @id
  spirv.ExecutionMode @f "LocalSize", 1, 1, 1
}
