// The loops and branches of `scf` and `affine`.
func.func @main(%n: index, %start: f32, %flag: i1, %buffer: memref<8xf32>) -> (f32, f32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1 : i32
  %limit = arith.constant 100 : i32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> f32 {
    %item = memref.load %buffer[%i] : memref<8xf32>
    %0 = scf.if %flag -> f32 {
      %1 = arith.addf %sum, %item : f32
      scf.yield %1 : f32
    } else {
      scf.yield %sum : f32
    }
    scf.yield %0 : f32
  }
  scf.for %j = %c1 to %n step %c2 {
    scf.if %flag {
      memref.store %total, %buffer[%j] : memref<8xf32>
    }
  }
  %faded = affine.for %k = 0 to 8 step 2 iter_args(%level = %total) -> f32 {
    %0 = arith.mulf %level, %half : f32
    affine.yield %0 : f32
  }
  %grown = scf.while (%size = %one) : (i32) -> i32 {
    %0 = arith.cmpi slt, %size, %limit : i32
    scf.condition(%0) %size : i32
  } do {
  ^bb0(%size: i32):
    %0 = func.call @double(%size) : (i32) -> i32
    scf.yield %0 : i32
  }
  %last = scf.while (%seed = %one) : (i32) -> i32 {
    %square = arith.muli %seed, %seed : i32
    %0 = arith.cmpi ult, %square, %limit : i32
    scf.condition(%0) %square : i32
  } do {
  ^bb0(%square: i32):
    %0 = arith.addi %square, %one : i32
    scf.yield %0 : i32
  }
  %picked = scf.index_switch %n -> i32
  case 2 {
    scf.yield %one : i32
  }
  case 5 {
    scf.yield %grown : i32
  }
  default {
    scf.yield %limit : i32
  }
  return %total, %faded, %grown, %last, %picked : f32, f32, i32, i32, i32
}

func.func private @double(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
