// RUN: lockstep-opt %s --split-input-file --verify-diagnostics

func.func @itensor_c1() {
  // expected-error @below {{[itensor_c1]}}
  %0 = dataflow.itensor_empty : !dataflow.itensor<i8, trips [2, 2], steps [1], (d0) -> (d0)>
  return
}

// -----

func.func @itensor_c2() {
  // expected-error @below {{[itensor_c2]}}
  %0 = dataflow.itensor_empty : !dataflow.itensor<i8, trips [4], steps [1], (d0) -> (2 - d0)>
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @kernel_c1(%x: tensor<3xi8>) {
  // expected-error @below {{[kernel_c1]}}
  dataflow.kernel(%x) : (tensor<3xi8>) -> () {
  ^bb0(%in: !pairs):
    dataflow.yield
  }
  return
}

// -----

func.func @kernel_c2() {
  // expected-error @below {{[kernel_c2]}}
  %0 = dataflow.kernel() : () -> tensor<4xi8> {
    dataflow.yield
  }
  return
}

// -----

func.func @task_c1(%x: i8) {
  // expected-error @below {{[task_c1]}}
  %0 = dataflow.task "t" inits(%x : i8) -> i8 {
    dataflow.yield %x : i8
  }
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @instance_c1() {
  // expected-error @below {{[instance_c1]}}
  %0 = dataflow.itensor_instance : !pairs
  %1 = dataflow.itensor_cast %0 : !pairs to !pairs
  %2 = dataflow.itensor_cast %0 : !pairs to !pairs
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @access_c1(%x: !pairs) {
  dataflow.task "t" {
    // expected-error @below {{[access_c1]}}
    %0 = dataflow.itensor_read %x : !pairs
    dataflow.yield
  }
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @cast_c1(%x: !pairs) {
  // expected-error @below {{[cast_c1]}}
  %0 = dataflow.itensor_cast %x : !pairs to !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (2 - d0)>
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @reassociate_c1(%x: !pairs) {
  // expected-error @below {{[reassociate_c1]}}
  %0 = dataflow.itensor_reassociate %x : !pairs to !dataflow.itensor<tensor<2x1xi8>, trips [2], steps [1], (d0) -> (0, d0)>
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @converter_c1(%x: !pairs) {
  // expected-error @below {{[converter_c1]}}
  %0 = dataflow.itensor_converter %x : !pairs to !dataflow.itensor<tensor<1xi8>, trips [5], steps [1], (d0) -> (d0)>
  return
}

// -----

!pairs = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @fork_c1(%x: !pairs) {
  // expected-error @below {{[fork_c1]}}
  %0:2 = dataflow.itensor_fork %x : !pairs to !pairs, !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (2 - d0)>
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @channel_c1() {
  dataflow.kernel() : () -> () {
    // expected-error @below {{[channel_c1]}}
    %s = dataflow.stream "s" : !bytes
    dataflow.task "a" {
      %0 = dataflow.stream_read %s : !bytes
      dataflow.yield
    }
    dataflow.task "b" {
      %0 = dataflow.stream_read %s : !bytes
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

func.func @port_c2_tile(%m: memref<4x3xi8>) {
  dataflow.kernel(%m) : (memref<4x3xi8>) -> () {
  ^bb0(%memory: memref<4x3xi8>):
    // expected-error @below {{a tile that divides its memory}}
    %p = dataflow.port "p" %memory latency 1 interval 1 outstanding 1 {dataflow.tile = array<i64: 1, 2>} : memref<4x3xi8> to !dataflow.port<vector<2xi8>>
    dataflow.yield
  }
  return
}

// -----

func.func @port_c2_burst(%m: memref<4x3xi8>) {
  dataflow.kernel(%m) : (memref<4x3xi8>) -> () {
  ^bb0(%memory: memref<4x3xi8>):
    // expected-error @below {{a burst that is a power of two}}
    %p = dataflow.port "p" %memory latency 1 interval 1 outstanding 1 {dataflow.burst = array<i64: 3, 6>} : memref<4x3xi8> to !dataflow.port<vector<2xi8>>
    dataflow.yield
  }
  return
}

// -----

func.func @port_c2_both(%m: memref<4x3xi8>) {
  dataflow.kernel(%m) : (memref<4x3xi8>) -> () {
  ^bb0(%memory: memref<4x3xi8>):
    // expected-error @below {{at most one of a burst, a tile and a sequence [port_c2]}}
    %p = dataflow.port "p" %memory latency 1 interval 1 outstanding 1 {dataflow.sequential, dataflow.tile = array<i64: 2, 1>} : memref<4x3xi8> to !dataflow.port<vector<2xi8>>
    dataflow.yield
  }
  return
}

// -----

func.func @port_c1(%m: memref<4xi8>) {
  dataflow.kernel(%m) : (memref<4xi8>) -> () {
  ^bb0(%memory: memref<4xi8>):
    // expected-error @below {{[port_c1]}}
    %p = dataflow.port "p" %memory latency 1 interval 1 outstanding 1 : memref<4xi8> to !dataflow.port<vector<2xi32>>
    dataflow.yield
  }
  return
}

// -----

func.func @pipeline_c1() {
  dataflow.task "t" {
    // expected-error @below {{[pipeline_c1]}}
    dataflow.pipeline trips [4, 4] {
    ^bb0(%i: index):
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

func.func @guard_c1() {
  dataflow.task "t" {
    dataflow.pipeline trips [4, 4] {
    ^bb0(%i: index, %j: index):
      // expected-error @below {{[guard_c1]}}
      %0 = dataflow.guard affine_set<(i, j) : (i == 0)> (%j, %i)
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @schedule_c1() {
  dataflow.kernel() : () -> () {
    %s = dataflow.stream "s" : !bytes
    dataflow.task "t" {
      dataflow.pipeline trips [4] interval 1 {
      ^bb0(%i: index):
        // expected-error @below {{[schedule_c1]}}
        %0 = dataflow.stream_read %s : !bytes
        dataflow.yield
      }
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @schedule_c2() {
  dataflow.kernel() : () -> () {
    %s = dataflow.stream "s" : !bytes
    dataflow.task "t" {
      dataflow.pipeline trips [4] interval 1 {
      ^bb0(%i: index):
        %0 = dataflow.stream_read %s {dataflow.cycle = 0, dataflow.latency = 2} : !bytes
        // expected-error @below {{[schedule_c2]}}
        %1 = arith.addi %0, %0 {dataflow.cycle = 1, dataflow.latency = 1} : i8
        dataflow.yield
      }
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @schedule_c3() {
  dataflow.kernel() : () -> () {
    %s = dataflow.stream "s" : !bytes
    dataflow.task "t" {
      dataflow.pipeline trips [4] interval 1 {
      ^bb0(%i: index, %sum: i8):
        // expected-error @below {{[schedule_c3]}}
        %0 = arith.addi %sum, %sum {dataflow.cycle = 0, dataflow.latency = 2} : i8
        dataflow.yield %0 : i8
      }
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @schedule_c4() {
  dataflow.kernel() : () -> () {
    %s = dataflow.stream "s" : !bytes
    dataflow.task "t" {
      dataflow.pipeline trips [4] interval 1 {
      ^bb0(%i: index):
        %0 = dataflow.stream_read %s {dataflow.cycle = 0, dataflow.latency = 2} : !bytes
        // expected-error @below {{[schedule_c4]}}
        %1 = dataflow.stream_read %s {dataflow.cycle = 1, dataflow.latency = 1} : !bytes
        dataflow.yield
      }
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

!bytes = !dataflow.stream<i8>
func.func @schedule_c5() {
  dataflow.kernel() : () -> () {
    %s = dataflow.stream "s" : !bytes
    dataflow.task "t" {
      dataflow.pipeline trips [4] interval 1 {
      ^bb0(%i: index):
        %0 = arith.index_cast %i {dataflow.cycle = 0, dataflow.latency = 0} : index to i1
        // expected-error @below {{[schedule_c5]}}
        %1 = dataflow.stream_read %s if %0 {dataflow.cycle = 0, dataflow.latency = 1} : !bytes
        dataflow.yield
      }
      dataflow.yield
    }
    dataflow.yield
  }
  return
}

// -----

func.func @parts_c1(%x: tensor<4xi8>) {
  // expected-error @below {{[parts_c1]}}
  %0:2 = dataflow.tensor_chunk %x dimension 0 : tensor<4xi8> to tensor<1xi8>, tensor<2xi8>
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
!one = !dataflow.itensor<tensor<2xi8>, trips [1], steps [2], (d0) -> (d0)>
func.func @parts_c1(%x: !two) {
  // expected-error @below {{[parts_c1]}}
  %0 = dataflow.itensor_chunk %x loop 0 : !two to !one
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @parts_c1(%x: !two) {
  // expected-error @below {{[parts_c1]}}
  %0 = dataflow.itensor_concat %x, %x loop 0 : !two, !two to !two
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
!one = !dataflow.itensor<tensor<2xi8>, trips [1], steps [2], (d0) -> (d0)>
func.func @join_c1(%x: !one) {
  // expected-error @below {{[join_c1]}}
  %0 = dataflow.itensor_join %x, %x : !one, !one to !two
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
!one = !dataflow.itensor<tensor<2xi8>, trips [1], steps [2], (d0) -> (d0)>
func.func @repack_c1(%x: !one) {
  // expected-error @below {{[repack_c1]}}
  %0 = dataflow.itensor_repack %x : !one to !two
  return
}

// -----

func.func @slide_c1(%x: tensor<4xi8>) {
  // expected-error @below {{[slide_c1]}}
  %0 = dataflow.tensor_slide %x dimension 0 step 5 : tensor<4xi8>
  return
}

// -----

func.func @buffer_c1() {
  dataflow.kernel() : () -> () {
    // expected-error @below {{[buffer_c1]}}
    %0 = dataflow.buffer "b" slide [0, 1, 3] : memref<3x4xi8>
    dataflow.yield
  }
  return
}

// -----

func.func @stream_cast_c1() {
  dataflow.kernel() : () -> () {
    %0 = dataflow.stream "s" : !dataflow.stream<vector<4xi8>>
    // expected-error @below {{[stream_cast_c1]}}
    %1 = dataflow.stream_cast %0 : !dataflow.stream<vector<4xi8>> to !dataflow.stream<vector<2xi8>>
    dataflow.yield
  }
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @bridge_c1() {
  dataflow.kernel() : () -> () {
    %0 = dataflow.stream "s" : !dataflow.stream<i8>
    // expected-error @below {{[bridge_c1]}}
    %1 = dataflow.stream_to_itensor %0 : !dataflow.stream<i8> to !two
    dataflow.yield
  }
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @bridge_c2() {
  dataflow.kernel() : () -> () {
    %0 = dataflow.itensor_empty : !two
    // expected-error @below {{[bridge_c2]}}
    %1 = dataflow.itensor_to_stream %0 : !two to !dataflow.stream<tensor<2xi8>>
    dataflow.yield
  }
  return
}

// -----

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
func.func @access_c2(%x: !two, %zero: index) {
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  dataflow.task "t" {
    scf.for %i = %zero to %three step %one {
      scf.for %j = %zero to %three step %one {
        %first = arith.cmpi eq, %i, %zero : index
        // expected-error @below {{[access_c2]}}
        %0 = dataflow.itensor_read %x if %first : !two
      }
    }
    dataflow.yield
  }
  return
}
