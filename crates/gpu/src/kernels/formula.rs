//! Assembling a [`Formula`] into a program for the interpreter in `shaders/formula.wgsl`.
//!
//! A formula may have hundreds of values, of which few are needed at once. So each gets a register
//! only until its last use, by the same linear scan that shares buffers among images.

use bytemuck::{Pod, Zeroable};
use florastack_core::Fault;
use florastack_core::graph::{Formula, ImageId, Instruction, Operator};

use super::job::Area;

/// How many values a program can hold at once.
pub(super) const REGISTERS: usize = 64;
/// How many images it can read. The areas of one more would not fit in its parameters.
pub(super) const MOST_IMAGES: usize = 7;

/// What an instruction does. The kernel has a constant for each, and explains their arguments.
#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    Constant,
    FrameIndex,
    Channel,
    ChosenChannel,
    Store,
    SquareRoot,
    Logarithm,
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Power,
    Less,
}

impl From<Operator> for Code {
    fn from(operator: Operator) -> Self {
        match operator {
            Operator::Add => Self::Add,
            Operator::Subtract => Self::Subtract,
            Operator::Multiply => Self::Multiply,
            Operator::Divide => Self::Divide,
            Operator::Min => Self::Min,
            Operator::Max => Self::Max,
            Operator::Power => Self::Power,
            Operator::Less => Self::Less,
        }
    }
}

/// One instruction as the kernel reads it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Encoded {
    code: u32,
    result: u32,
    arguments: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct FormulaParams {
    pub images: [Area; MOST_IMAGES],
    pub instructions: i32,
}

/// A formula in the form that the kernel runs.
pub(crate) struct Assembly {
    pub instructions: Vec<Encoded>,
    /// The images that it reads, by the numbers that its instructions give them.
    pub images: Vec<ImageId>,
}

impl Assembly {
    /// It fails with [`Fault::DoesNotFit`] if the formula needs too many registers or images.
    pub fn of(formula: &Formula) -> Result<Self, Fault> {
        let too_large = || Fault::DoesNotFit("a formula is too large for its kernel".into());
        let last_uses = last_uses(formula);
        let mut assembly = Self {
            instructions: Vec::new(),
            images: Vec::new(),
        };
        // By register: the position of the last instruction that reads what it holds.
        let mut taken_until = [0; REGISTERS];
        // By position: the register that holds that instruction's value.
        let mut registers: Vec<u32> = Vec::new();

        for (position, &instruction) in formula.instructions().iter().enumerate() {
            // An instruction reads its arguments before it writes, so it may reuse their registers.
            let free = taken_until.iter().position(|&until| until <= position);
            let register = free.ok_or_else(too_large)?;
            taken_until[register] = last_uses[position];
            registers.push(register as u32);
            assembly.translate(instruction, &registers);

            for (channel, &output) in formula.outputs().iter().enumerate() {
                if output == position {
                    assembly.push(Code::Store, 0, [register as u32, channel as u32]);
                }
            }
        }
        if assembly.images.len() > MOST_IMAGES {
            return Err(too_large());
        }
        Ok(assembly)
    }

    /// Appends `instruction`, whose value goes in the last of `registers`.
    fn translate(&mut self, instruction: Instruction, registers: &[u32]) {
        let result = registers[registers.len() - 1];
        match instruction {
            Instruction::Constant(number) => {
                self.push(Code::Constant, result, [number.to_bits(), 0]);
            }
            Instruction::FrameIndex => self.push(Code::FrameIndex, result, [0; 2]),
            Instruction::Channel { image, channel } => {
                let image = self.number_of(image);
                self.push(Code::Channel, result, [image, channel as u32]);
            }
            Instruction::ChosenChannel { image, choice } => {
                let image = self.number_of(image);
                self.push(Code::ChosenChannel, result, [image, registers[choice]]);
            }
            Instruction::SquareRoot(of) => self.push(Code::SquareRoot, result, [registers[of]; 2]),
            Instruction::Logarithm(of) => self.push(Code::Logarithm, result, [registers[of]; 2]),
            Instruction::Apply {
                operator,
                left,
                right,
            } => self.push(operator.into(), result, [registers[left], registers[right]]),
        }
    }

    fn push(&mut self, code: Code, result: u32, arguments: [u32; 2]) {
        self.instructions.push(Encoded {
            code: code as u32,
            result,
            arguments,
        });
    }

    fn number_of(&mut self, image: ImageId) -> u32 {
        if let Some(known) = self.images.iter().position(|&known| known == image) {
            return known as u32;
        }
        self.images.push(image);
        self.images.len() as u32 - 1
    }
}

/// For each instruction: the position of the last one that reads its value, or else its own.
fn last_uses(formula: &Formula) -> Vec<usize> {
    let mut last_uses: Vec<usize> = (0..formula.instructions().len()).collect();
    for (position, &instruction) in formula.instructions().iter().enumerate() {
        match instruction {
            Instruction::Constant(_) | Instruction::FrameIndex | Instruction::Channel { .. } => {}
            Instruction::ChosenChannel { choice: read, .. }
            | Instruction::SquareRoot(read)
            | Instruction::Logarithm(read) => last_uses[read] = position,
            Instruction::Apply { left, right, .. } => {
                last_uses[left] = position;
                last_uses[right] = position;
            }
        }
    }
    last_uses
}
