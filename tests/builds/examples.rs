//! The builds of `examples/`, through the real compilers. Nothing is loaded on a GPU.

use crate::common::Folder;
use crate::{assert_has, llvm, shell, texts};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A folder with a copy of the examples.
fn folder() -> Folder {
    let folder = Folder::with(&[]);
    folder.succeed(shell("cp -r \"$0/examples\" .").arg(ROOT));
    folder
}

/// Runs a build, which must have nothing to warn of.
fn build(folder: &Folder, line: &str) -> String {
    let (log, warnings) = texts(folder.run(shell(line).arg(ROOT)), 0);
    assert!(warnings.is_empty() && !log.contains("warning"), "{log}{warnings}");
    log
}

#[track_caller]
fn assert_code_object(folder: &Folder, file: &str, parts: &[&str]) {
    let elf = folder.succeed(llvm("llvm-readelf", "-h --notes --dyn-syms").arg(file));
    let code = folder.succeed(llvm("llvm-objdump", "-d").arg(file));
    assert_has(&elf, &["DYN (Shared object file)", "AMDGPU - HSA"]);
    assert_has(&(elf + &code), parts);
}

#[test]
fn opencl() {
    let folder = folder();
    build(&folder, "examples/opencl/build.sh");
    let parts =
        ["amdhsa--gfx942", "histogram.kd", ".group_segment_fixed_size: 1024", "ds_add_u32", "s_barrier"];
    assert_code_object(&folder, "histogram.hsaco", &parts);
}

#[test]
fn hip() {
    let folder = folder();
    build(&folder, "examples/hip/build.sh");
    assert_code_object(&folder, "saxpy.hsaco", &["gfx942:xnack-", "_Z5saxpyIfEvPT_PKS0_S0_j.kd", "v_fma"]);
    let host = folder.succeed(&mut llvm("llvm-readelf", "--symbols --string-dump=.rodata.str1.1 saxpy.o"));
    assert_has(&host, &["launch_saxpy", "__hipRegisterFunction", "] _Z5saxpyIfEvPT_PKS0_S0_j"]);
    let code = folder.bytes("saxpy.hsaco");
    assert!(folder.bytes("saxpy.o").windows(code.len()).any(|window| window == code));
}

#[test]
fn cmake() {
    let folder = folder();
    folder.write("examples/hip/header.h", "");
    folder.write(
        "examples/hip/saxpy.hip",
        &format!("#include \"header.h\"\n{}", folder.read("examples/hip/saxpy.hip")),
    );
    build(&folder, "cmake -G Ninja -S examples/cmake -B 'my build' && ninja -C 'my build'");
    assert_code_object(&folder, "my build/histogram.hsaco", &["gfx1100", "histogram.kd"]);
    assert_code_object(&folder, "my build/saxpy.hsaco", &["gfx942:xnack-", "saxpy"]);
    assert_has(&build(&folder, "ninja -C 'my build'"), &["no work to do"]);
    assert_has(
        &build(&folder, "touch -d tomorrow examples/hip/header.h && ninja -n -C 'my build'"),
        &["saxpy.hsaco"],
    );
}

/// What a remote machine would make, in another folder and with no environment, is the same.
#[test]
fn ninja() {
    let (here, there) = (folder(), folder());
    build(&here, "ninja -C examples/ninja");
    build(
        &there,
        "sed -i 's/^launcher =/& env -i PATH=\"$$PATH\"/; s/-j1/-j3/' examples/ninja/build.ninja && ninja -C examples/ninja",
    );
    for object in ["examples/ninja/saxpy.gfx942.o", "examples/ninja/saxpy.gfx1100.o"] {
        assert_has(&here.succeed(&mut llvm("llvm-objdump", &format!("-d {object}"))), &["s_endpgm"]);
        assert_eq!(here.bytes(object), there.bytes(object));
    }
}

#[test]
fn triton() {
    let folder = folder();
    let compile = |arguments: &str| {
        build(
            &folder,
            &format!(
                "TRITON_HOME=$PWD \"$0/.tools/python/bin/python\" examples/triton/softmax.py {arguments}"
            ),
        );
        assert_code_object(&folder, "softmax.hsaco", &["softmax.kd", "v_exp_f32"]);
        let assembly = folder.read("softmax.s");
        let arguments =
            assembly.split_once(".args:").and_then(|(_, rest)| rest.split_once(".group_segment_fixed_size"));
        (arguments.unwrap().0.to_owned(), assembly)
    };
    for gpu in ["gfx942", "gfx1100"] {
        // Triton's own cache holds LLVM's code by the time that eggsel is asked.
        let (llvm_arguments, llvm_code) = compile(&format!("{gpu} --llvm"));
        let (arguments, code) = compile(&format!("{gpu} --no-fallback --report={gpu}.json"));
        assert_eq!(arguments, llvm_arguments);
        assert_ne!(code, llvm_code);
        assert_has(&code, &[gpu, "softmax.py", ".loc\t"]);
        assert_has(&folder.read(&format!("{gpu}.json")), &["\"softmax\""]);
    }
}
